#pragma once

#include <sys/types.h>

#include <deque>

#include "probes/code_file.hpp"

namespace braid::probes {

/// The program that is recorded, its libraries, and other files that probes name. Each is opened once.
class ProgramFiles {
public:
    /// Either the path of a command, or a running process, or neither.
    ProgramFiles(std::string command, pid_t process) : command_(std::move(command)), process_(process) {}

    /// The program and then its libraries, in the order in which the loader searches them. For a script, the
    /// program is its interpreter.
    const std::vector<CodeFile*>& loaded();
    /// The command, if it is a script or a program such as `env` that is there to start others. Else empty.
    std::string launcher();
    /// By its path, or by a name such as `libc` or `redis-server`. Throws Error.
    CodeFile& find(const std::string& name);
    /// The functions that a call of `name` from `file` may reach: one, or its several versions.
    std::vector<std::pair<CodeFile*, CodeRange>> resolve(CodeFile& file, std::string_view name);

private:
    CodeFile& open(const std::string& path, const std::string& source);
    /// Null if it is missing, or is for another processor than `user`.
    CodeFile* open_library(const std::string& name, const CodeFile* user);
    /// Adds what `files` need, and what those need.
    void add_needed(std::vector<CodeFile*>& files);
    void add_mapped(std::vector<CodeFile*>& files);

    std::string command_;
    pid_t process_;
    std::map<std::pair<dev_t, ino_t>, CodeFile> files_;
    std::optional<std::vector<CodeFile*>> loaded_;
    /// Each file with all that it needs.
    std::map<const CodeFile*, std::vector<CodeFile*>> scopes_;
};

}  // namespace braid::probes
