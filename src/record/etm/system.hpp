#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <string>

namespace braid::record {

/// `perf_event_attr`, with room for `config3` even where the headers are older than Linux 6.3.
struct EventAttributes {
    perf_event_attr fields{};
    std::uint64_t spare = 0;

    /// `config`, or `config1` to `config3`.
    std::uint64_t config(unsigned word) const;
    void set_config(unsigned word, std::uint64_t value);
    void clear_configs();
};

/// All that instruction tracing asks of the kernel. Tests put a model in its place.
class EtmSystem {
public:
    virtual ~EtmSystem() = default;
    static EtmSystem& real();

    /// What stands before `/sys` and `/proc`.
    virtual std::string root() const { return ""; }
    /// These three fail as perf_event_open, ioctl and mmap do.
    virtual int open_event(const EventAttributes& attributes, pid_t thread, int processor);
    virtual int control(int event, unsigned long request, std::uintptr_t argument);
    virtual void* map_area(int event, std::uint64_t offset, std::size_t size, bool writable);
};

}  // namespace braid::record
