#include "guest/guest.hpp"

#include <filesystem>
#include <sstream>

#include "base/error.hpp"
#include "base/scan.hpp"

namespace braid::test {
namespace {

std::string output_of(const Command& command) {
    const Outcome outcome = run(command);
    if (outcome.status != 0) throw Error(command.front() + " failed: " + outcome.output + outcome.errors);
    return outcome.output;
}

}  // namespace

Guest::Guest() {
    const std::string cache(trimmed(output_of({source_path("tools/guest/fetch")})));
    std::filesystem::create_directory(job(""));
    std::filesystem::create_directory(sysroot());
    for (const std::string folder : {"/bin", "/lib", "/usr"}) {
        std::filesystem::create_symlink((cache + "/root").append(folder), sysroot() + folder);
    }
    std::filesystem::create_symlink(job(""), sysroot() + "/job");
    std::filesystem::copy(build_path("../aarch64/bin/braid-record"), job(""));
    add_program("busy", "tests/guest/programs/busy.c",
                {"-O2", "-fno-toplevel-reorder", "-falign-functions=4"});
}

void Guest::add_program(const std::string& name, const std::string& source, const Command& options) const {
    Command command{"aarch64-linux-gnu-gcc", "-g", "-o", job(name), source_path(source)};
    command.insert(command.end(), options.begin(), options.end());
    output_of(command);
}

std::string Guest::run_script(const std::string& script, const Command& options) const {
    write_file(job("script"), R"(set -e
record() { name=$1; shift; braid-record -o $name --etm "$@" 2>$name.log || { cat $name.log; false; }; }
)" + script + "\ntouch /out/finished\n");
    Command command{source_path("tools/guest/boot"), "--plugin", build_path("tools/braid-guest.so")};
    command.insert(command.end(), options.begin(), options.end());
    command.push_back(job(""));
    output_of(command);
    std::string log = read_file(out("log"));
    if (!std::filesystem::exists(out("finished"))) throw Error("the script failed: " + log);
    if (const std::string messages = read_file(out("dmesg"));
        contains(messages, "WARNING:") || contains(messages, "timeout while"))
        throw Error("the kernel objects: " + messages);
    return log;
}

std::string Guest::range_of(const std::string& function) const {
    for (const std::string& line : split_lines(output_of({"aarch64-linux-gnu-nm", "-S", job("busy")}))) {
        if (line.ends_with(" " + function)) return "0x" + line.substr(0, 16) + "+0x" + line.substr(17, 16);
    }
    throw Error("busy has no " + function);
}

Outcome Guest::read(const std::string& trace, Command command) const {
    command.insert(command.end(), {out(trace), "--sysroot", sysroot()});
    return run_braid(command);
}

std::uint64_t Guest::calls(const std::string& trace, const std::string& function, bool may_have_gaps) const {
    const Outcome outcome = read(trace, {"decode", "--calls", "--format", "summary"});
    if (outcome.status != 0 || (!may_have_gaps && !outcome.errors.empty())) throw Error(outcome.errors);
    for (std::string line : split_lines(outcome.output)) {
        std::erase(line, ',');
        if (contains(line, "  " + function + "  (")) return std::stoull(line);
    }
    return 0;
}

}  // namespace braid::test
