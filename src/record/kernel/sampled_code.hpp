#pragma once

#include <deque>
#include <unordered_map>

#include "record/kernel/jit_watch.hpp"
#include "record/kernel/kernel_names.hpp"
#include "record/kernel/mapped_code.hpp"
#include "record/kernel/side_record.hpp"

namespace braid::record {

/// Works out which code the samples are in, so that the recording keeps those names and no others.
///
/// Samples and mappings do not come in order. So an address counts for every file that its process has
/// had there lately: to keep a name too many does no harm.
class SampledCode {
public:
    /// `attribute_records` are those of the file.
    SampledCode(std::string_view attribute_records, NameKeeper& keeper);

    void use_kernel_names(std::shared_ptr<KernelNames> names) { kernel_ = std::move(names); }
    /// `code` is the file of a mapping, if its names are to be kept.
    void see(const SideRecord& record, std::shared_ptr<MappedCode> code);
    /// Acts on the records up to `time`, when the reading of the rings began. A later one waits for the next
    /// round, since one that came before it on another processor may still be in its ring.
    void apply_until(std::uint64_t time);
    void see_sample(std::string_view record);
    /// Hands what is new to the keeper. With `is_last`, it reads all that the runtimes have written.
    void keep(bool is_last);
    /// Mappings that say what anonymous memory over a file's code holds, as far as that has become known.
    std::string take_records();

private:
    struct Layout {
        /// From the start of the record.
        std::size_t thread = 0;
        std::size_t chain = 0;
        bool has_address = false;
    };

    struct Region {
        SideRecord::Mapping place;
        std::shared_ptr<MappedCode> code;
        bool is_identified = false;
        /// When the process went on to another program; 0 if it has not.
        std::uint64_t left_at = 0;
    };

    struct Process {
        /// When its program began; 0 if that was before the recording.
        std::uint64_t since = 0;
        std::uint64_t exited_at = 0;
        std::vector<Region> regions;
        std::unordered_set<std::uint64_t> addresses;
        bool generates_code = false;
        std::shared_ptr<JitWatch> jit;
        /// Those of the code that it got by `fork`.
        std::vector<std::shared_ptr<JitWatch>> inherited_jits;
    };

    /// Anonymous memory where a file's code was.
    struct Cover {
        Region covered;
        RecordOrigin origin;
        bool is_new = true;
    };

    struct Waiting {
        std::string record;
        std::shared_ptr<MappedCode> code;
    };

    static std::unordered_map<std::uint64_t, Layout> read_layouts(std::string_view attribute_records);
    void apply(const SideRecord& record, std::shared_ptr<MappedCode> code);
    Process& begin_program(pid_t id, std::uint64_t time);
    void see_fork(const SideRecord& record);
    void add_region(Process& process, const Region& region);
    void see_anonymous(Process& process, const SideRecord& record);
    JitWatch& watch_jit(pid_t id, Process& process);
    void need(const Region& region, std::uint64_t address);
    void need(pid_t id, Process& process, std::uint64_t address);
    void forget_old(std::uint64_t now);

    NameKeeper& keeper_;
    /// By identifier.
    std::unordered_map<std::uint64_t, Layout> layouts_;
    /// By time.
    std::multimap<std::uint64_t, Waiting> waiting_;
    std::uint64_t latest_waiting_ = 0;
    std::string jit_lines_;
    std::unordered_map<pid_t, Process> processes_;
    std::vector<std::weak_ptr<JitWatch>> jits_;
    std::vector<Cover> covers_;
    std::vector<std::shared_ptr<MappedCode>> needing_;
    /// A build runs the same programs again and again, so the latest stay open with their symbols loaded.
    std::deque<std::shared_ptr<MappedCode>> recent_;
    std::shared_ptr<KernelNames> kernel_;
    std::unordered_set<std::uint64_t> kernel_addresses_;
    std::vector<std::uint64_t> needed_in_kernel_;
    std::uint64_t forgotten_at_ = 0;
};

}  // namespace braid::record
