#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "record/kernel/name_keeper.hpp"
#include "record/kernel/side_record.hpp"
#include "record/options.hpp"

namespace braid::record {

/// Looks at each file as soon as it is mapped, since it may be rebuilt before the recording is read.
class MappedFiles {
public:
    struct File {
        /// As bytes. Without one, `hash` stands for it, and is `unknown` if the file was not found as it was
        /// mapped.
        std::string build_id;
        std::uint64_t hash = unknown;
        bool has_tracer = false;
        /// Only under `--functions`.
        bool is_instrumented = false;
        bool is_static = false;
        bool is_of_other_version = false;
    };
    static constexpr std::uint64_t unknown = UINT64_MAX;

    MappedFiles(const Options& options, const std::string& folder);

    /// Puts the file's identity into a record of a mapping. With `keeps_names`, the recording gets the
    /// symbols that it may need.
    const File& identify(const SideRecord& mapping, bool keeps_names);

    /// The record that maps the kernel; empty if its addresses are hidden. The recording gets its symbols.
    std::string identify_kernel(std::uint64_t identifier);

    /// Returns when the symbols are written.
    void wait();

private:
    const File& find(const SideRecord& record, bool keeps_names);
    File examine(const std::string& path, std::string_view name, bool keeps_names);

    bool samples_;
    bool follows_functions_;
    std::optional<NameKeeper> keeper_;
    /// By device, inode, time of change, and whether names were kept.
    std::map<std::tuple<std::uint64_t, std::uint64_t, std::int64_t, bool>, File> files_;
};

}  // namespace braid::record
