#pragma once

#include <linux/perf_event.h>

#include <string>

namespace braid::record {

/// One processor's buffer of perf records.
class Ring {
public:
    /// Maps `size` bytes, or as many as the limit on locked memory allows. Throws Error.
    Ring(int event, std::size_t size);
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;
    ~Ring();

    int event() const { return event_; }
    /// Moves all waiting records to the end of `records`.
    void take(std::string& records);

private:
    int event_;
    perf_event_mmap_page* control_ = nullptr;
    std::size_t size_;
};

}  // namespace braid::record
