#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "kernel_abi/jit_files.hpp"
#include "process/mappings.hpp"

namespace braid::perf {

/// Says which generated code each process has at each time. A recording has kept that in `names/jit.txt`. For
/// perf's files it reads what the runtime has left on this machine.
class JitCode {
public:
    /// From `time` on, the range holds the function that the mapping leads to, or one that is not known.
    struct Change {
        std::uint64_t time = 0;
        process::Mapping mapping;
    };

    /// Between `earliest` and `latest`, the runtime announced it.
    struct Function {
        kernel_abi::JitFunction code;
        std::uint64_t earliest = 0;
        std::uint64_t latest = 0;
    };

    /// A jitdump's times are of use only if the trace's are by CLOCK_MONOTONIC too.
    JitCode(symbols::Binaries& binaries, bool has_monotonic_times);

    bool is_empty() const { return programs_.empty(); }
    void see_mapping(std::int32_t pid, std::string_view path);
    void see_new_program(std::int32_t pid);
    /// Those up to `time` that it has not given yet.
    std::span<const Change> take(std::int32_t pid, std::uint64_t time);
    /// Goes back to before the first record.
    void reset();

private:
    struct Program {
        std::uint64_t until = UINT64_MAX;
        std::string jitdump;
        /// In the order of their announcement.
        std::map<std::uint64_t, Function> functions;
        std::optional<std::vector<Change>> changes;
        std::size_t taken = 0;
    };

    void read_kept(std::string_view text);
    void read_left_files(std::int32_t pid, Program& program) const;
    std::vector<Change> list_changes(const Program& program);

    symbols::Binaries& binaries_;
    bool has_monotonic_times_;
    bool uses_left_files_;
    /// By process, and by when the program began.
    std::unordered_map<std::int32_t, std::map<std::uint64_t, Program>> programs_;
};

}  // namespace braid::perf
