// Programs that are hard to record.

#include "record/served.hpp"
#include "support/compiler.hpp"
#include "support/machine.hpp"

namespace braid::test {

TEST(Reach, AnEventBeforeLibcIsReadyIsRecorded) {
    const Recording recording;
    write_file(recording / "early.c", R"(#include <braid/trace.h>
        static void step(void) { BRAID_MARK("step"); }
        __attribute__((section(".preinit_array"), used)) static void (*hook)(void) = step;
        int main(void) { step(); step(); })");
    compile(recording / "", "gcc early.c -o early -lbraid");
    ASSERT_EQ(recording.record({}, {recording / "early"}).status, 0);
    EXPECT_EQ(info_number(recording.trace, "events"), 3U);
    EXPECT_EQ(info_number(recording.trace, "lost"), 0U);
    ASSERT_EQ(recording.record({"--force", "-e", "span:*"}, {recording / "early"}).status, 0);
    EXPECT_EQ(info_number(recording.trace, "lost"), 0U);
}

TEST(Reach, FunctionsOfAProgramWithAddressSanitizer) {
    const Recording recording;
    write_file(recording / "checked.c", "static void work(void) {}\nint main(void) { work(); }\n");
    compile(recording / "", "gcc -fsanitize=address -finstrument-functions checked.c -o checked");
    const Outcome outcome = recording.record({"--functions"}, {"sh", "-c", recording / "checked"});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(print_events(recording.trace, "function:*").size(), 4U);
}

TEST(Reach, ATimeNamespaceMovesNoEvent) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Command shifted{"unshare", "--time", "--monotonic", "1000", "--boottime", "2000", "--fork"};
    if (run(shifted + Command{"true"}).status != 0) GTEST_SKIP() << "this user cannot make a time namespace";
    const Command ticks{program("scenarios"), "ticks", "0", "5"};
    for (const bool is_recorder_inside : {true, false}) {
        const Recording recording;
        run(is_recorder_inside ? shifted + recording.command({}, ticks)
                               : recording.command({"--clock", "clock_gettime"}, shifted + ticks));
        EXPECT_EQ(count_ticks(recording.trace), 5U);
        const std::int64_t executed = print_events(recording.trace, "braid:exec").back().time;
        EXPECT_LT(std::abs(print_events(recording.trace, "test:tick").front().time - executed),
                  100'000'000'000);
    }
}

#ifdef __x86_64__
TEST(Reach, TheSystemCallsOfA32BitProgramHaveTheirOwnNames) {
    SKIP_WITHOUT_TRACEPOINT("raw_syscalls/sys_enter");
    const Recording recording;
    // getppid, getrandom and exit. For 64-bit programs, the first number is another call and the second none.
    write_file(recording / "old.s", R"(.globl _start
        _start: mov $64, %eax; int $0x80
                mov $355, %eax; xor %ecx, %ecx; xor %edx, %edx; int $0x80
                mov $1, %eax; xor %ebx, %ebx; int $0x80
    )");
    compile(recording / "", "gcc -m32 -nostdlib -static old.s -o old");
    if (run({recording / "old"}).status != 0) GTEST_SKIP() << "this kernel runs no 32-bit programs";
    for (const char* glob : {"syscalls:*", "syscalls:sys_enter_get*"}) {
        ASSERT_EQ(recording.record({"--force", "-k", glob}, {recording / "old"}).status, 0);
        std::string names;
        for (const Printed& event : print_events(recording.trace, "*sys_enter*")) {
            names += event.name.substr(event.name.rfind('_') + 1) + " ";
        }
        EXPECT_EQ(names,
                  std::string("getppid getrandom ") + (glob == std::string("syscalls:*") ? "exit " : ""));
    }
}
#endif

TEST(Reach, CtlSwitchesOneSystemCallOfMany) {
    SKIP_WITHOUT_TRACEPOINT("raw_syscalls/sys_enter");
    const Recording recording;
    const std::string script = R"(ctl() { "$0" ctl "$1" "$2" "$3"; }
        "$2" alternate; ctl "$1" disable syscalls:sys_enter_getppid
        "$2" alternate; ctl "$1" disable 'syscalls:*'
        "$2" alternate; ctl "$1" enable syscalls:sys_exit_getppid
        "$2" alternate)";
    const Outcome outcome = recording.record(
        {"-k", "syscalls:*"},
        {"sh", "-c", script, build_path("bin/braid"), recording.trace, program("scenarios")});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    // The program calls it 2,000 times, and the shell once.
    EXPECT_EQ(print_events(recording.trace, "syscalls:sys_enter_getppid").size() / 100, 20U);
    EXPECT_EQ(print_events(recording.trace, "syscalls:sys_exit_getppid").size() / 100, 60U);
}

}  // namespace braid::test
