#pragma once

#include <braid/coresight/memory.hpp>

#include <deque>
#include <map>
#include <mutex>
#include <set>

#include <memory>
#include <unordered_map>

#include "execution/losses.hpp"
#include "execution/module.hpp"
#include "execution/step.hpp"
#include "process/history.hpp"
#include "timeline/warnings.hpp"

namespace braid::execution {

class CodeMap;

/// A stretch of addresses that all belong to one file, or to none.
struct Region {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t bias = 0;    ///< An address minus its link-time address
    Module* module = nullptr;  ///< Never null in a region that a Space gives
    Bytes code;                ///< From `start`; empty if the file is missing

    bool holds(std::uint64_t address) const { return address - start < end - start; }
};

/// A process's code and the kernel's, for as long as nothing is mapped over any of it.
class Space {
public:
    Space(CodeMap& code_map, const process::AddressSpace& space) : code_map_(code_map), space_(space) {}

    CodeMap& code_map() const { return code_map_; }
    /// Changes with `exec`, but not with `mmap`.
    std::uint32_t program() const { return space_.program; }

    Region region_at(std::uint64_t address);
    /// The code from `address` to the end of its region; empty if there is none.
    Bytes code_at(std::uint64_t address);

private:
    friend class CodeMap;

    CodeMap& code_map_;
    const process::AddressSpace& space_;
    std::map<std::uint64_t, Region> regions_;  ///< Those asked for so far, by end address

    const coresight::Memory* dumps_ = nullptr;
    coresight::Context context_;
};

/// The code that a traced machine ran: which file holds each address of each process, and what the missing
/// files cost.
class CodeMap {
public:
    /// The first instruction of a program or library, which shows where in a trace it had been mapped.
    struct Landmark {
        Time moment;
        std::uint64_t address;
    };

    /// `name` is the trace's, for messages.
    CodeMap(std::string name, bool has_times, symbols::SearchOptions options, timeline::Warnings& warnings);
    CodeMap(const CodeMap&) = delete;
    CodeMap& operator=(const CodeMap&) = delete;

    /// Decoders on several threads share it. While they run, hold this to use its history, binaries or
    /// modules.
    /// Spaces take it themselves.
    std::unique_lock<std::recursive_mutex> lock() const { return std::unique_lock(mutex_); }
    /// From now on, what is found wrong with files waits for `warn_of_losses`, as any thread may find it.
    void defer_warnings();

    const std::string& name() const { return name_; }
    timeline::Warnings& warnings() const { return warnings_; }
    symbols::Binaries& binaries() { return binaries_; }
    const std::deque<Module>& modules() const { return modules_; }

    process::History& history() { return history_; }

    /// For the kernel's image, `symbol` was at `address`. Either may be missing.
    void map_kernel(const process::Mapping& mapping, std::string_view symbol = {}, std::uint64_t address = 0);
    /// Takes the kernel's code and symbols from the `kcore_dir` of `perf record --kcore`.
    void use_kernel_copy(const std::string& folder);

    Owner owner(const Thread& thread, std::int32_t cpu, Time moment);
    /// The space of the process with `thread`, with a snapshot's memory behind it.
    Space& with_dumps(const Thread& thread, const coresight::Memory& dumps,
                      const coresight::Context& context);

    std::vector<Landmark> landmarks_between(Time begin, Time end);

    // What could not be followed.

    /// Only for the thread that reads.
    void add(const Losses& losses);
    void forget_losses();
    /// A line for each missing file, the costliest first.
    std::vector<std::string> describe_losses() const;
    /// Of the `whole` time that was traced, this much has no trace.
    void note_gaps(Time missing, Time whole);

    void warn_of_losses();
    /// The same for every mapped file, whether or not it ran.
    std::vector<std::string> describe_missing_files();

private:
    friend class Space;

    Module& module_of(symbols::Binary& binary);
    std::optional<Region> find_region(const Space& space, std::uint64_t address);
    std::optional<Region> file_region(const process::Mapping& mapping, std::uint64_t address);
    std::optional<Region> kernel_region(std::uint64_t address);
    std::optional<Region> kernel_image_region(std::uint64_t address);
    std::uint64_t kernel_bias();

    mutable std::recursive_mutex mutex_;
    std::string name_;
    timeline::Warnings& warnings_;
    std::set<std::string> deferred_warnings_;
    symbols::Binaries binaries_;
    process::History history_;
    /// Modules lie within the bounds that recorders give the image, so the two are mapped apart.
    process::Mappings kernel_modules_;
    process::Mappings kernel_image_;
    std::deque<Module> modules_;  ///< The first stands for no file
    std::unordered_map<const symbols::Binary*, Module*> modules_by_binary_;
    /// By the index of the address space.
    std::vector<std::unique_ptr<Space>> spaces_;
    std::deque<Space> dump_spaces_;
    std::uint64_t trace_bytes_ = 0;

    symbols::Binary* kernel_ = nullptr;
    std::string kernel_symbol_;
    std::uint64_t kernel_address_ = 0;
    std::optional<std::uint64_t> kernel_bias_;
    std::optional<symbols::ElfFile> kernel_copy_;
    std::string kernel_copy_symbols_;
    Module* kernel_copy_module_ = nullptr;
};

}  // namespace braid::execution
