// What recording every system call adds to a parallel build.

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "support/comparison.hpp"
#include "support/recording.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

using test::Command;
using test::operator+;

Command write_project(const test::TemporaryFolder& folder) {
    constexpr int file_count = 100;
    test::write_file(folder / "Makefile",
                     "app: $(patsubst %.c,%.o,$(wildcard *.c))\n\tgcc -o $@ $^\n%.o: %.c\n\tgcc -O2 -c $<\n");
    test::write_file(folder / "main.c", "int main(void) { return 0; }\n");
    for (int number = 0; number < file_count; ++number) {
        test::write_file(
            folder / fmt::format("part{}.c", number),
            fmt::format("#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
                        "int part{}(char *text) {{ return printf(\"%zu\", strlen(text) + atoi(text)); }}\n",
                        number));
    }
    // No cache of the compiler's may come between.
    return {"env", "-i", "PATH=/usr/bin:/bin", "make", "-s", "-B", "-j2", "-C", folder.path()};
}

Measurement of_traced_build() {
    const test::TemporaryFolder folder;
    const Command build = write_project(folder);
    const double before = process_seconds(build);
    const test::Recording recording;
    const double recorded = process_seconds(recording.command({"-k", "syscalls:*"}, build));
    const double plain = std::min(before, process_seconds(build));
    if (test::print_events(recording.trace, "syscalls:sys_enter_execve").empty())
        throw Error("tracepoints need root");
    const double straced = process_seconds(Command{"strace", "-f", "-o", folder / "strace.txt"} + build);
    const std::uint64_t lost = test::info_number(recording.trace, "lost");
    return {recorded - plain, straced - plain,
            fmt::format("added to a build of {:.2f} s; {} lost", plain, lost), lost == 0};
}

const Row traced_build_row({"record/build-system-calls", "s", "strace -f", Goal::times_at_most, 1.0 / 3, 5,
                            of_traced_build});

}  // namespace
}  // namespace braid::bench
