#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "record/kernel/mapped_file_search.hpp"
#include "record/kernel/sampled_code.hpp"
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
        /// Set if the recording has its whole table of symbols.
        bool is_kept = false;
        std::weak_ptr<MappedCode> code;
    };
    static constexpr std::uint64_t unknown = UINT64_MAX;

    /// `attribute_records` are those of the file that gets the records.
    MappedFiles(const Options& options, const std::string& folder, std::string_view attribute_records);

    /// For a mapping, it puts the file's identity into the record and returns the file. With `keeps_names`,
    /// the recording gets the names that it needs of that.
    const File* see(const SideRecord& record, bool keeps_names);
    void see_sample(std::span<const char> record) {
        if (sampled_) sampled_->see_sample({record.data(), record.size()});
    }
    /// Returns the records to add to those that were seen. The rings were read from `began` on.
    std::string end_round(std::uint64_t began);
    /// The same for a process that was running before the recording.
    std::string earlier_records(pid_t process, const RecordOrigin& origin) const;

    /// The record that maps the kernel; empty if its addresses are hidden. The recording gets its symbols.
    std::string identify_kernel(std::uint64_t identifier);

    /// Returns when the symbols are written.
    void wait();

private:
    File* find(const SideRecord& record, std::string& path);
    File examine(const ProgramFile& opened, std::string_view name) const;
    std::shared_ptr<MappedCode> open_code(File& file, const SideRecord& record, const std::string& path);
    void identify_vdso(const SideRecord& mapping);

    bool samples_;
    bool follows_functions_;
    bool has_tracepoints_;
    NameFinderMaker make_finder_;
    std::optional<NameKeeper> keeper_;
    std::optional<SampledCode> sampled_;
    std::map<FileVersion, File> files_;
    /// Those that may still be open.
    std::vector<std::weak_ptr<MappedCode>> open_;
    /// The build IDs of the vDSOs, as bytes, by whether they are of 32-bit programs.
    std::map<bool, std::string> vdso_ids_;
};

}  // namespace braid::record
