#pragma once

#include <braid/coresight/memory.hpp>

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>

#include "execution/module.hpp"
#include "execution/step.hpp"
#include "symbols/address_spaces.hpp"
#include "timeline/warnings.hpp"

namespace braid::execution {

class Machine;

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
    Space(Machine& machine, std::int32_t number, std::uint32_t program, Time since)
        : machine_(machine), number_(number), program_(program), since_(since) {}

    Machine& machine() const { return machine_; }
    /// Changes with `exec`, but not with `mmap`.
    std::uint32_t program() const { return program_; }

    /// The reference lasts until the next call.
    const Region& region_at(std::uint64_t address);
    /// The code from `address` to the end of its region; empty if there is none.
    Bytes code_at(std::uint64_t address);

private:
    friend class Machine;

    Machine& machine_;
    std::int32_t number_;
    std::uint32_t program_;
    Time since_;
    unsigned load_count_ = 0;
    Space* earlier_ = nullptr;
    Space* later_ = nullptr;
    std::map<std::uint64_t, Region> regions_;  ///< Those asked for so far, by end address
    Region unmapped_;
    const coresight::Memory* dumps_ = nullptr;
    coresight::Context context_;
};

struct Thread {
    std::int32_t pid = timeline::no_id;
    std::int32_t tid = timeline::no_id;
    std::uint32_t index = 0;  ///< Dense, for state that is kept per thread
    Time since = timeline::no_time;
    Time exit = timeline::end_of_time;
    std::string name;                ///< Its last
    mutable Space* space = nullptr;  ///< Its process's, at the moment last asked for
};

/// The traced machine's threads and mappings over the whole trace. A *moment* is a time on the clock of the
/// records or, where they have none, a record's number.
class Machine {
public:
    /// The first instruction of a program or library, which shows where in a trace it had been mapped.
    struct Landmark {
        Time moment;
        std::uint64_t address;
    };

    /// `name` is the trace's, for messages.
    Machine(std::string name, symbols::SearchOptions options, timeline::Warnings& warnings);
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;

    const std::string& name() const { return name_; }
    timeline::Warnings& warnings() const { return warnings_; }
    symbols::Binaries& binaries() { return binaries_; }
    const std::deque<Module>& modules() const { return modules_; }

    // Tell it what happened, in order.

    void map(Time moment, std::int32_t pid, const symbols::Mapping& mapping);
    /// For the kernel's image, `symbol` was at `address`. Either may be missing.
    void map_kernel(const symbols::Mapping& mapping, std::string_view symbol = {}, std::uint64_t address = 0);
    /// Takes the kernel's code and symbols from the `kcore_dir` of `perf record --kcore`.
    void use_kernel_copy(const std::string& folder);
    void fork(Time moment, std::int32_t parent_pid, std::int32_t parent_tid, std::int32_t pid,
              std::int32_t tid);
    void exec(Time moment, std::int32_t pid);
    /// Makes the thread known, if it is not.
    Thread& meet(std::int32_t pid, std::int32_t tid);
    void schedule(Time moment, std::int32_t cpu, std::int32_t pid, std::int32_t tid);

    // Then ask.

    /// Null for an ID that no record has.
    const Thread* find_thread(std::int32_t tid, Time moment) const;
    /// Null if no record says.
    const Thread* running_on(std::int32_t cpu, Time moment) const;
    /// Stands for a thread that nothing identifies. It sees only the kernel.
    const Thread& stand_in(std::int32_t tid, const std::string& name);
    /// `thread`, unless it is null or the idle thread, of which each CPU has its own.
    const Thread& or_stand_in(const Thread* thread, std::int32_t cpu);
    Owner owner(const Thread& thread, std::int32_t cpu, Time moment);
    /// The space of the process with `thread`, with a snapshot's memory behind it.
    Space& with_dumps(const Thread& thread, const coresight::Memory& dumps,
                      const coresight::Context& context);

    /// Whether any process had its code replaced between the two.
    bool remaps_between(Time begin, Time end) const;
    bool switches_between(Time begin, Time end) const;
    std::vector<Landmark> landmarks_between(Time begin, Time end);

    // What could not be followed.

    /// Every byte of trace is counted here, and those that ran in a missing file in its `lost_bytes` too.
    void count_trace(std::uint64_t bytes) { trace_bytes_ += bytes; }
    void forget_losses();
    /// A line for each missing file, the costliest first.
    std::vector<std::string> describe_losses() const;
    void warn_of_losses() const;
    /// The same for every mapped file, whether or not it ran.
    std::vector<std::string> describe_missing_files();

private:
    friend class Space;

    /// Modules lie within the bounds that recorders give the image, so the two are mapped apart.
    static constexpr std::int32_t kernel_image_space = -2;

    struct Load {
        Time moment;
        symbols::Mapping mapping;
        bool starts_program;
    };

    Space& add_space(std::uint32_t program, Time since, const Space* copied);
    Space& current_space(std::int32_t pid);
    Space& follow_with(std::int32_t pid, Time moment, bool is_exec);
    Thread& add_thread(std::int32_t pid, std::int32_t tid, Time since);
    Module& module_of(symbols::Binary& binary);
    std::optional<Region> find_region(const Space& space, std::uint64_t address);
    std::optional<Region> file_region(const symbols::Mapping& mapping, std::uint64_t address);
    std::optional<Region> kernel_region(std::uint64_t address);
    std::optional<Region> kernel_image_region(std::uint64_t address);
    std::uint64_t kernel_bias();

    std::string name_;
    timeline::Warnings& warnings_;
    symbols::Binaries binaries_;
    symbols::AddressSpaces mappings_;  ///< By the number of a Space
    std::deque<Module> modules_;       ///< The first stands for no file
    std::unordered_map<const symbols::Binary*, Module*> modules_by_binary_;
    std::deque<Space> spaces_;
    std::deque<Thread> threads_;
    std::unordered_map<std::int32_t, std::vector<Thread*>> threads_by_id_;
    std::map<std::pair<std::int32_t, std::string>, const Thread*> stand_ins_;
    std::unordered_map<std::int32_t, Space*> processes_;  ///< The latest space of each
    std::unordered_map<std::int32_t, std::vector<std::pair<Time, const Thread*>>> turns_;  ///< By CPU
    std::vector<Space*> dump_spaces_;
    std::vector<Load> loads_;
    std::vector<Time> remaps_;
    std::vector<Time> switches_;
    std::uint32_t program_count_ = 0;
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
