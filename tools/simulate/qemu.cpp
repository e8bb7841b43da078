#include "simulate/qemu.hpp"

#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "simulate/log.hpp"

namespace braid::simulate {
namespace {

/// High, so that the program's own descriptors have their usual numbers.
constexpr int log_descriptor = 200;

pid_t start_qemu(const RunOptions& options, bool is_64_bit, int log) {
    // These cores have no instruction that QEMU's disassembler does not know.
    std::vector<std::string> words = {is_64_bit ? "qemu-aarch64" : "qemu-arm",
                                      "-cpu",
                                      is_64_bit ? "cortex-a72" : "cortex-a15",
                                      "-L",
                                      options.sysroot,
                                      "-d",
                                      LogReader::items,
                                      "-D",
                                      "/dev/fd/" + std::to_string(log_descriptor)};
    for (const std::string& setting : options.environment) {
        words.insert(words.end(), {"-E", setting});
    }
    words.emplace_back("--");
    words.insert(words.end(), options.command.begin(), options.command.end());
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index) {
        arguments[index] = words[index].data();
    }

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, log, log_descriptor);
    if (options.output >= 0) posix_spawn_file_actions_adddup2(&actions, options.output, STDOUT_FILENO);
    pid_t process = 0;
    const int failure = posix_spawnp(&process, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure) throw_errno("cannot run " + words[0] + " (Debian has it in qemu-user)", failure);
    return process;
}

void read_lines(int descriptor, LogReader& reader) {
    std::vector<char> buffer(1 << 20);
    std::size_t kept = 0;
    for (;;) {
        const ssize_t size = read(descriptor, buffer.data() + kept, buffer.size() - kept);
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) throw_errno("cannot read QEMU's log");
        if (size == 0) return;
        std::string_view text(buffer.data(), kept + size);
        for (std::size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
            reader.take(text.substr(0, end));
        }
        kept = text.size();
        std::memmove(buffer.data(), text.data(), kept);
        // QEMU writes a line at a time, and waking this process for each would halve its speed.
        if (size < 16384) usleep(500);
    }
}

}  // namespace

Execution run_under_qemu(RunOptions options) {
    const symbols::ElfFile program(options.command.at(0));
    const bool is_64_bit = program.machine() == EM_AARCH64;
    if ((!is_64_bit && program.machine() != EM_ARM) || program.byte_order() != std::endian::little)
        throw Error(program.path() + " is not a little-endian aarch64 or armv7 program");

    if (options.sysroot.empty())
        options.sysroot = is_64_bit ? "/usr/aarch64-linux-gnu" : "/usr/arm-linux-gnueabihf";

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
    const Descriptor log(ends[0]);
    Descriptor write_end(ends[1]);
    fcntl(log.get(), F_SETPIPE_SZ, 1 << 20);
    LogReader reader(options, is_64_bit);
    const pid_t process = start_qemu(options, is_64_bit, write_end.get());
    write_end.close();
    try {
        read_lines(log.get(), reader);
    } catch (...) {
        kill(process, SIGKILL);
        waitpid(process, nullptr, 0);
        throw;
    }
    int status = 0;
    waitpid(process, &status, 0);
    Execution execution = reader.finish(process);
    execution.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return execution;
}

}  // namespace braid::simulate
