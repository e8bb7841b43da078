#include "record/kernel/ring.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

#include "base/error.hpp"

namespace braid::record {

Ring::Ring(int event, std::size_t size) : event_(event), size_(size) {
    const auto page = static_cast<std::size_t>(getpagesize());
    for (; size_ >= page; size_ /= 2) {
        void* start = mmap(nullptr, page + size_, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (start == MAP_FAILED) continue;
        control_ = static_cast<perf_event_mmap_page*>(start);
        return;
    }
    throw Error("cannot map a buffer for them: " + describe_errno() +
                "; raise kernel.perf_event_mlock_kb with sysctl");
}

Ring::~Ring() {
    munmap(control_, getpagesize() + size_);
}

void Ring::take(std::string& records) {
    const std::uint32_t waiting =
        load_low_half(control_->data_head) - static_cast<std::uint32_t>(control_->data_tail);
    const char* data = reinterpret_cast<char*>(control_) + getpagesize();
    const std::size_t start = control_->data_tail % size_;
    const std::size_t before_wrap = std::min<std::size_t>(waiting, size_ - start);
    records.append(data + start, before_wrap).append(data, waiting - before_wrap);
    // Pairs with the kernel's read of the tail before it writes.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    static_cast<volatile __u64&>(control_->data_tail) = control_->data_tail + waiting;
}

}  // namespace braid::record
