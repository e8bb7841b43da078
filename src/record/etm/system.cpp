#include "record/etm/system.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/bytes.hpp"

namespace braid::record {
namespace {

constexpr std::size_t config_offsets[] = {offsetof(perf_event_attr, config),
                                          offsetof(perf_event_attr, config1),
                                          offsetof(perf_event_attr, config2), 128};
static_assert(sizeof(EventAttributes) >= 136);

}  // namespace

std::uint64_t EventAttributes::config(unsigned word) const {
    return load<std::uint64_t>(reinterpret_cast<const char*>(this) + config_offsets[word],
                               std::endian::native);
}

void EventAttributes::set_config(unsigned word, std::uint64_t value) {
    std::memcpy(reinterpret_cast<char*>(this) + config_offsets[word], &value, sizeof value);
    fields.size = std::max<std::uint32_t>(fields.size, config_offsets[word] + sizeof value);
}

void EventAttributes::clear_configs() {
    for (const unsigned word : {0, 1, 2, 3}) {
        set_config(word, 0);
    }
    fields.size = PERF_ATTR_SIZE_VER5;
}

EtmSystem& EtmSystem::real() {
    static EtmSystem system;
    return system;
}

int EtmSystem::open_event(const EventAttributes& attributes, pid_t thread, int processor) {
    EventAttributes copy = attributes;  // the kernel may write to it
    return static_cast<int>(syscall(SYS_perf_event_open, &copy, thread, processor, -1, PERF_FLAG_FD_CLOEXEC));
}

int EtmSystem::control(int event, unsigned long request, std::uintptr_t argument) {
    return ioctl(event, request, argument);
}

void* EtmSystem::map_area(int event, std::uint64_t offset, std::size_t size, bool writable) {
    return mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, event,
                static_cast<off_t>(offset));
}

}  // namespace braid::record
