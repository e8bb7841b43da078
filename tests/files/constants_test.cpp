#include "files/file_recording.hpp"
#include "output/print/constant_tables.hpp"
#include "support/compiler.hpp"

namespace braid::test {
namespace {

using kernel_abi::Argument;

std::string constant_text(Argument kind, std::uint64_t value, const char* machine) {
    char text[output::longest_constant];
    return {text, output::put_constant(text, kind, value, output::processor_named(machine))};
}

std::string error_text(int number, const char* machine) {
    char text[output::longest_constant];
    return {text, output::put_error(text, number, output::processor_named(machine))};
}

}  // namespace

TEST(Constants, AreThoseOfEachProcessorsHeaders) {
    const TemporaryFolder folder;
    // The kernel's headers and the C library's clash, and only the second have those of sockets.
    std::string of_kernel;
    for (const char* header :
         {"asm/termios.h", "asm/signal.h", "linux/close_range.h", "linux/fadvise.h", "linux/falloc.h",
          "linux/fcntl.h", "linux/fs.h", "linux/futex.h", "linux/memfd.h", "linux/mman.h", "linux/random.h",
          "linux/resource.h", "linux/sched.h", "linux/time.h", "linux/wait.h", "linux/errno.h"}) {
        of_kernel += "#include <" + std::string(header) + ">\n";
    }
    std::string of_library = "#define _GNU_SOURCE\n";
    for (const char* header :
         {"netinet/in.h", "netinet/tcp.h", "netinet/udp.h", "sys/epoll.h", "sys/eventfd.h", "unistd.h"}) {
        of_library += "#include <" + std::string(header) + ">\n";
    }
    for (const std::string compiler :
         {"gcc", "aarch64-linux-gnu-gcc", "arm-linux-gnueabihf-gcc", "powerpc-linux-gnu-gcc"}) {
        if (!has_program(compiler)) GTEST_SKIP() << compiler << " is not installed";
        const std::string target = run({compiler, "-dumpmachine"}).output;
        const output::Processor processor = output::processor_named(target.substr(0, target.find('-')));
        std::string checks[] = {of_kernel, of_library};
        const auto check = [&](const std::string& name, std::uint64_t value) {
            const bool is_of_library =
                name.ends_with("_OK") ||
                std::ranges::any_of(std::array{"AF_", "SOCK_", "SOL_", "MSG_", "SHUT_", "EPOLL", "EFD_"},
                                    [&](const char* prefix) { return name.starts_with(prefix); });
            checks[is_of_library]
                .append("_Static_assert((unsigned)(" + name + ") == ")
                .append(std::to_string(value) + "u, \"\");\n");
        };
        for (const auto& [kind, first, second] : output::constants::by_kind) {
            for (const auto table : {first, second}) {
                for (const output::constants::Constant& constant : table) {
                    // Only some of a family's processors have these.
                    const bool is_partial = constant.name.ends_with("64") || constant.name == "PROT_BTI" ||
                                            constant.name == "PROT_MTE";
                    if ((constant.processors & processor) &&
                        (!is_partial || target.starts_with(constant.name[0] == 'F' ? "arm" : "aarch64")))
                        check(std::string(constant.name), constant.value);
                }
            }
        }
        for (int number = 1; number < 200; ++number) {
            const std::string text = error_text(number, target.substr(0, target.find('-')).c_str());
            if (!text.empty()) check(text.substr(1, text.find(" (") - 1), static_cast<std::uint64_t>(number));
        }
        write_file(folder / "kernel.c", checks[0]);
        write_file(folder / "library.c", checks[1]);
        const Outcome outcome = run({compiler, "-fsyntax-only", folder / "kernel.c", folder / "library.c"});
        EXPECT_EQ(outcome.status, 0) << compiler << ": " << outcome.errors;
    }
}

TEST(Constants, DependOnTheProcessor) {
    EXPECT_EQ(constant_text(Argument::open_flags, 0200002, "x86_64"), "O_RDWR|O_DIRECTORY");
    EXPECT_EQ(constant_text(Argument::open_flags, 0200002, "aarch64"), "O_RDWR|O_DIRECT");
    EXPECT_EQ(constant_text(Argument::open_flags, 0200002, "ppc64le"), "O_RDWR|O_LARGEFILE");
    EXPECT_EQ(constant_text(Argument::open_flags, 0200002, ""), "O_RDWR|0x10000");
    EXPECT_EQ(constant_text(Argument::open_flags, 0x100, "mips"), "0x100");
    EXPECT_EQ(constant_text(Argument::open_flags, 04010001, "armv7l"), "O_WRONLY|O_SYNC");
    EXPECT_EQ(constant_text(Argument::map_flags, 0x62, "ppc"), "MAP_PRIVATE|MAP_ANONYMOUS|MAP_NORESERVE");
    EXPECT_EQ(constant_text(Argument::signal, 34, "x86_64"), "34");
    EXPECT_EQ(error_text(58, "ppc"), " EDEADLOCK (File locking deadlock error)");
    EXPECT_EQ(error_text(58, "x86_64"), "");
    for (const auto& each : output::constants::by_kind) {
        EXPECT_LT(constant_text(each.kind, ~std::uint64_t{0}, "aarch64").size(), output::longest_constant);
    }
}

#ifdef __x86_64__
TEST(Constants, AreThoseOfTheRecordedMachine) {
    SKIP_WITHOUT_SYSTEM_CALLS();
    const FileRecording recording;
    recording.record_calls(recording.scenario("descriptors"));
    EXPECT_THAT(recording.printed(),
                testing::HasSubstr("dfd=AT_FDCWD filename=\"inner\" flags=O_RDONLY|O_DIRECTORY path="));
    EXPECT_THAT(recording.printed(), testing::HasSubstr("fd=52 cmd=F_SETFD arg=FD_CLOEXEC"));
    EXPECT_THAT(recording.printed(), testing::HasSubstr("MAP_ANONYMOUS fd=-1 "));
    EXPECT_THAT(recording.printed(), testing::HasSubstr("ret=-9 EBADF (Bad file descriptor)"));

    std::string data = read_file(recording.trace + "/perf.data");
    data.replace(data.find(std::string("x86_64\0\0", 8)), 7, "aarch64");
    write_file(recording.trace + "/perf.data", data);
    EXPECT_THAT(recording.printed(), testing::HasSubstr("filename=\"inner\" flags=O_RDONLY|O_DIRECT path="));
}
#endif

}  // namespace braid::test
