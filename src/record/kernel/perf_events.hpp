#pragma once

#include <deque>
#include <memory>
#include <set>
#include <thread>

#include "record/files/leftovers.hpp"
#include "record/kernel/descriptor_table.hpp"
#include "record/kernel/probe_events.hpp"
#include "record/kernel/ring.hpp"
#include "record/kernel/selection.hpp"
#include "record/kernel/whole_stacks.hpp"
#include "record/options.hpp"

namespace braid::record {

class FileWatch;

/// Why perf_event_open failed, and the fix. `level` is the highest kernel.perf_event_paranoid that would
/// allow it.
std::string explain_refusal(int failure, int level);

/// Raises the soft limit to the hard one.
void allow_all_descriptors();

/// The open perf events of a recording. Events that children inherit need a descriptor for each processor,
/// and all of one processor share its ring.
class PerfEvents {
public:
    /// Throws an Error that names the fix if not even context switches can be recorded, or not the stacks of
    /// waits. What else is refused gets a warning.
    PerfEvents(const Options& options, const Selection& selection, const std::vector<pid_t>& processes,
               ProbeEvents* probes = nullptr);

    PerfEvents(const PerfEvents&) = delete;
    PerfEvents& operator=(const PerfEvents&) = delete;
    ~PerfEvents();

    /// The records that describe the events in a perf.data file.
    std::string attribute_records() const;
    /// Of the event that carries switches, names and mappings.
    std::uint64_t side_identifier() const { return events_.front().identifiers.front(); }
    const std::vector<int>& processors() const { return processors_; }
    bool has_samples() const { return events_.size() > 1; }

    /// Null without `--probe`.
    ProbeEvents* probes() const { return probes_; }
    const perf_event_attr& common_attributes() const { return common_; }
    /// Opens an event that the file does not describe, so its samples must not reach that. With a
    /// `stack_rate` they get call chains. Returns an errno value.
    int open_hidden(const perf_event_attr& attributes, std::uint32_t stack_rate,
                    std::vector<std::uint64_t>& identifiers);
    /// By one of its identifiers. It does not wait for the kernel.
    void close_hidden(std::uint64_t identifier);

    /// A command's events start by themselves, when it is executed.
    void start();
    void stop();
    /// Throws Error if `glob` names a part of what can only be switched as a whole.
    void check_glob(const std::string& glob) const;
    /// Switches the tracepoints that `glob` names.
    void set_enabled(const std::string& glob, bool enabled);

    /// The kernel takes tens of milliseconds to close each tracepoint. This leaves that wait to a child.
    static void close_in_background(std::unique_ptr<PerfEvents> events);

    /// For the record of a thread or a mapping that was there before the events.
    void follow(const SideRecord& record) {
        if (stacks_) stacks_->follow(record);
    }
    /// `records` must be empty.
    void take(std::string& records);
    /// Whether the kernel notes the files of system calls.
    bool watches_files() const { return files_ != nullptr; }
    bool has_seen_32_bit_call() const { return has_seen_32_bit_call_; }

    pid_t process_of(std::string_view sample) const;
    /// What is not being recorded, as far as that is new since the last call.
    std::vector<std::string> take_missing();

    /// How many records the kernel has dropped in all; 0 before Linux 6.0, which cannot tell.
    std::uint64_t dropped();

private:
    struct Event {
        perf_event_attr attributes;
        /// Of a tracepoint.
        std::string name;
        std::optional<RawSystemCalls> calls;
        std::optional<Leftovers> leftovers;

        /// For each Share.
        std::vector<std::vector<int>> descriptors;
        /// In ascending order.
        std::vector<std::uint64_t> identifiers;
        bool is_hidden = false;
    };

    /// As many threads as one table of descriptors can hold the events of.
    struct Share {
        std::vector<pid_t> threads;
        /// Null for the first share, which uses the process's.
        std::unique_ptr<DescriptorTable> table;
    };

    void share_out(std::size_t event_count);
    void run_in(std::size_t share, const std::function<void()>& work);
    void for_each_descriptor(const Event& event, const std::function<void(int)>& visit);
    void control(const Event& event, bool enabled);
    /// Returns an errno value, or `begin_again`.
    int open_share(Event& event, std::size_t share, const std::string& filter);

    bool add_ring(int event);
    /// Returns an errno value.
    int open_event(perf_event_attr attributes, const std::string& filter = "");
    /// The same, and its samples get PERF_SAMPLE_CALLCHAIN with the whole stack. `rate` is how many a
    /// processor may give in a second; see WholeStacks.
    int open_with_stacks(perf_event_attr attributes, std::uint32_t rate, const std::string& filter = "");
    /// Clears what a system call does not use from its sample, and says whether that is wanted.
    bool screen(std::span<char> sample);
    void open_tracepoints(const Selection& selection);
    /// Throws Error.
    void open_wait_stacks();
    void watch_files(const Selection& selection, const std::vector<pid_t>& processes);
    void open_sampling(std::uint32_t frequency);

    perf_event_attr common_{};
    std::vector<pid_t> threads_;
    std::vector<Share> shares_;
    std::vector<int> processors_;
    /// The processors that are recorded, or have been reported as missing.
    std::set<int> known_processors_;
    std::uint64_t processors_read_at_ = 0;
    std::vector<std::string> missing_;
    std::size_t ring_size_;
    std::vector<Event> events_;
    /// The identifiers of those with `leftovers`, in ascending order, each with its event's index.
    std::vector<std::pair<std::uint64_t, std::size_t>> call_events_;
    bool has_seen_32_bit_call_ = false;
    std::deque<Ring> rings_;
    bool has_file_notes_ = false;
    std::unique_ptr<FileWatch> files_;
    /// Null once it has been called.
    decltype(Options::make_unwinder) make_unwinder_ = nullptr;
    std::optional<WholeStacks> stacks_;
    ProbeEvents* probes_;
    std::vector<std::jthread> closers_;
};

}  // namespace braid::record
