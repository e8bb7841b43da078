#pragma once

#include <deque>

#include "capture/workload.hpp"
#include "record/etm/system.hpp"
#include "support/files.hpp"

namespace braid::test {

/// A kernel with the cs_etm event source and two processors: its sysfs tree, its rings, and its rules as in
/// kernel/events/ring_buffer.c and the sinks' drivers. What it forbids is noted in `violations`.
class KernelModel : public record::EtmSystem {
public:
    /// The ETMv4 machine has an ETR and an ETF. The ETE machine has TRBE and a kernel at EL2.
    enum class Machine { etm3, ptm, etm4, ete };

    explicit KernelModel(Machine machine);
    ~KernelModel() override;

    std::string root() const override { return root_.path(); }
    int open_event(const record::EventAttributes& attributes, pid_t thread, int processor) override;
    int control(int descriptor, unsigned long request, std::uintptr_t argument) override;
    void* map_area(int descriptor, std::uint64_t offset, std::size_t size, bool writable) override;

    /// Writes a file under the event source's folder.
    void set(const std::string& name, const std::string& content) const;
    /// Reports the workload's process and mapping, as its `exec` would.
    void execute(const Workload& workload);
    /// The thread is switched out, and the sink is copied to the AUX area. Returns how many bytes that was.
    std::size_t deliver(const simulate::Chunk& chunk);
    /// Loses the records from now on, or ends that with a PERF_RECORD_LOST.
    void lose_records(bool losing);
    /// Moves the head over padding, of which no record tells.
    void skip(unsigned processor, std::uint32_t bytes);

    /// More flags for the AUX records.
    std::uint64_t aux_flags = 0;
    /// Linux runs in the Secure state, where an ETMv3 or a PTM that leaves out a level traces nothing.
    bool is_secure = false;
    /// If it is not 0, the trace ID that is announced for processor 0. Processor 1's is two more.
    unsigned announced_id = 0;
    std::vector<std::string> filters;
    std::vector<std::string> violations;

private:
    struct Event {
        perf_event_attr attributes;
        int descriptor = -1;
        int processor = 0;
        std::uint64_t identifier = 0;
        bool enabled = false;
        Event* output = nullptr;
        perf_event_mmap_page* page = nullptr;
        bool is_recorders = false;
        bool overwrites = false;
        bool has_started = false;
        std::uint64_t lost = 0;
    };

    Event* find(bool traces, unsigned processor);
    void emit(Event& event, std::uint32_t type, std::string body, unsigned processor);

    TemporaryFolder root_;
    bool is_raw_;
    std::deque<Event> events_;
    std::uint64_t time_ = 999'000'000;
    bool losing_ = false;
};

}  // namespace braid::test
