#pragma once

#include <sys/stat.h>

#include <map>
#include <set>

#include "base/descriptor.hpp"
#include "kernel_abi/jit_files.hpp"

namespace braid::record {

/// Follows the `perf-PID.map` or the jitdump of one program, and writes the lines of `names/jit.txt` for the
/// functions that were sampled. Times are those of the kernel's records.
class JitWatch {
public:
    /// The program began at `since`, or at 0 if that was before the recording. `lines` must outlive this.
    JitWatch(pid_t process, std::uint64_t since, std::string& lines);

    /// Takes the place of the map, since it has times.
    void use_jitdump(Descriptor file);
    void need(std::uint64_t address);
    /// Reads what the runtime has added: a little, so as not to hold up the draining, or with `is_last` all.
    void poll(bool is_last);
    void end(std::uint64_t time);

private:
    struct Function {
        kernel_abi::JitFunction code;
        std::uint64_t number = 0;
        /// The runtime announced it between these.
        std::uint64_t earliest = 0;
        std::uint64_t latest = 0;
    };

    void find_map(std::uint64_t now);
    void start_reading(kernel_abi::JitParser::Format format);
    std::string read(std::uint64_t offset, std::uint64_t size) const;
    void look_for_more(std::uint64_t now);
    void read_some();
    void add(kernel_abi::JitFunction code);
    void write(const Function& function);

    std::string& lines_;
    std::uint64_t since_;
    /// What follows the kind in each line.
    std::string owner_;
    /// By CLOCK_REALTIME. A file that is older is another program's.
    std::int64_t born_ = 0;
    uid_t user_;
    /// The process's /tmp, unless that is ours.
    Descriptor folder_;
    std::string map_path_;
    std::uint64_t searched_at_ = 0;
    bool has_jitdump_ = false;
    bool has_ended_ = false;

    Descriptor file_;
    struct stat status_{};
    kernel_abi::JitParser parser_{kernel_abi::JitParser::Format::perf_map};
    std::uint64_t offset_ = 0;
    /// The last bytes that were read, which show whether the file was written anew.
    std::string tail_;
    /// When the file's size was last looked at, and the time before.
    std::uint64_t looked_at_ = 0;
    std::uint64_t looked_before_ = 0;
    /// By CLOCK_MONOTONIC: what to add to such a time. The two clocks drift apart.
    std::map<std::uint64_t, std::uint64_t> clock_offsets_;

    std::uint64_t count_ = 0;
    std::set<std::uint64_t> needed_;
    /// Those that no sample has needed yet, by their start.
    std::multimap<std::uint64_t, Function> unwritten_;
    std::uint64_t longest_ = 0;
};

}  // namespace braid::record
