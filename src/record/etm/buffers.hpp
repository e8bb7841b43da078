#pragma once

#include <deque>
#include <memory>

#include "base/descriptor.hpp"
#include "record/etm/plan.hpp"
#include "record/kernel/ring.hpp"

namespace braid::record {

/// The two rings of one processor, or of one thread: perf's records, and the AUX area with the trace.
class TraceBuffer {
public:
    TraceBuffer(const EtmPlan& plan, int on_processor, pid_t of_thread)
        : processor(on_processor), thread(of_thread), plan_(plan) {}

    /// Opens the events of one more thread. The first maps the rings. Returns false if the kernel cannot give
    /// an area of that size, and throws Error for the rest.
    bool add(pid_t task, std::size_t area_size, bool overwrites);
    bool is_open() const { return area_ != nullptr; }

    void enable_tracking();
    void set_tracing(bool enabled);
    /// Takes the page faults of both rings now.
    void touch_pages() const;
    /// Opens an event for the calling thread that uses the sink and traces nothing. Throws Error.
    void add_keeper();
    void set_keeper(bool enabled);

    void take_records(std::string& records) { ring_->take(records); }
    /// Where the trace written so far ends, in bytes since its start.
    std::uint64_t head();
    bool has_trace() const { return load_low_half(control().aux_head) != 0; }

    /// Widens a position that a 32-bit kernel has cut, to the one nearest the head.
    std::uint64_t widen(std::uint64_t position) const;
    std::size_t size() const { return size_; }
    void copy(std::uint64_t begin, std::uint64_t end, std::string& out) const;
    /// Lets the kernel overwrite what lies before `position`.
    void release(std::uint64_t position);
    std::uint64_t tail() const { return tail_; }
    const perf_event_mmap_page& control() const { return ring_->control(); }

    const int processor;  ///< -1 for a thread's.
    const pid_t thread;
    std::vector<std::uint64_t> trace_identifiers;
    std::vector<std::uint64_t> tracking_identifiers;
    std::optional<std::uint64_t> keeper_identifier;
    /// The last that was traced here.
    pid_t last_thread = 0;
    /// Tracing has begun, and no record has told of its end.
    bool is_running = false;
    /// Where AUX records end whose trace has yet to be copied, and how many were before them. In the file,
    /// each is
    /// longer by a frame.
    std::vector<std::uint64_t> unpadded_ends;
    std::uint64_t frames_added = 0;
    /// Of the trace that its last AUX record announced.
    std::size_t last_fingerprint = 0;
    /// The head when a pause was last marked.
    std::optional<std::uint64_t> paused_at;

private:
    Descriptor open(const EventAttributes& attributes, pid_t task, std::vector<std::uint64_t>& identifiers);
    void set_filter(int event, const std::string& filter) const;
    bool map(int event, std::size_t area_size, bool overwrites);

    const EtmPlan& plan_;
    std::vector<Descriptor> tracing_;
    std::vector<Descriptor> tracking_;
    Descriptor keeper_;
    std::optional<Ring> ring_;
    std::shared_ptr<void> area_;
    std::size_t size_ = 0;
    std::uint64_t head_ = 0;
    std::uint64_t tail_ = 0;
};

/// Names, mappings and switches come from an event of their own, which an overflow does not turn off.
EventAttributes tracking_attributes(const EtmPlan& plan, bool overwrites);

/// `threads` is -1 for the whole system. Throws Error.
std::deque<TraceBuffer> open_buffers(const EtmPlan& plan, const std::vector<pid_t>& threads, bool overwrites);

}  // namespace braid::record
