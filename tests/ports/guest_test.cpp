// Whole-system recording is tested only here, inside a virtual machine of the test's own.

#include <gmock/gmock.h>

#include "ports/targets.hpp"

namespace braid::test {

/// `sleep` is no child of the recorder, and a timer wakes both. The recording leaves by the second serial
/// port.
constexpr std::string_view guest_script = R"(#!/busybox sh
/busybox mkdir -p /bin /proc /sys /dev /tmp
/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
mkdir /dev/shm; mount -t tmpfs shm /dev/shm
(while true; do sleep 0.05; done) &
/braid-record -a -k 'sched:sched_waking' -k 'sched:sched_switch' -o /tmp/trace -- /paced 0 0 300
stty -F /dev/ttyS1 raw
tar -cz -C /tmp trace > /dev/ttyS1
poweroff -f
)";

TEST(Guest, TheWholeSystemShowsWakeUpsAndWhatElseRan) {
    const Target target{"static"};
    SKIP_WITHOUT_TARGET(target);
    const Recording recording;
    write_file(recording / "root/init", guest_script);
    ASSERT_EQ(run({"install", "/bin/busybox", target.path("bin/braid-record"), target.path("programs/paced"),
                   recording / "root"})
                  .status,
              0);
    ASSERT_EQ(run({"env", "-C", recording / "root", "sh", "-c",
                   "chmod +x init && find . | cpio -o -H newc > ../initrd"})
                  .status,
              0);

    const Outcome booted = run({"timeout",
                                "240",
                                "qemu-system-x86_64",
                                "-nodefaults",
                                "-display",
                                "none",
                                "-no-reboot",
                                "-m",
                                "768",
                                "-smp",
                                "2",
                                "-kernel",
                                build_path("../guest/vmlinuz"),
                                "-initrd",
                                recording / "initrd",
                                "-append",
                                "console=ttyS0 quiet panic=-1",
                                "-serial",
                                "stdio",
                                "-serial",
                                "file:" + recording / "trace.tgz"});
    ASSERT_THAT(booted.output, testing::HasSubstr("braid: recorded 200 events and")) << booted.errors;
    ASSERT_EQ(run({"tar", "-xzf", recording / "trace.tgz", "-C", recording.path()}).status, 0);

    const std::int64_t recorded = print_events(recording.trace, "test:paced").front().process;
    int woken_by_others = 0;
    for (const Printed& event : print_events(recording.trace, "sched:sched_waking")) {
        woken_by_others += event.number("pid") == recorded && event.process != recorded;
    }
    EXPECT_GT(woken_by_others, 100);
    EXPECT_THAT(describe_events(recording.trace),
                testing::Contains(testing::HasSubstr(R"("next_comm":"sleep")")));
    EXPECT_THAT(run({"perf", "script", "-i", recording.trace + "/perf.data"}).output,
                testing::HasSubstr("sched:sched_switch"));
}

}  // namespace braid::test
