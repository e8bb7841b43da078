#include "record/etm/sink_gauge.hpp"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "base/bits.hpp"
#include "recording/system.hpp"

namespace braid::record {
namespace {

/// 0 for a register that the sink lacks.
std::uint64_t read_register(const Descriptor& file) {
    char text[32] = "";
    return file && pread(file.get(), text, sizeof text - 1, 0) > 0 ? std::strtoull(text, nullptr, 16) : 0;
}

}  // namespace

SinkGauge::SinkGauge(const EtmPlan& plan, std::uint64_t area_size) : area_size_(area_size) {
    for (const std::string& name : plan.shared_sinks) {
        const auto open_register = [&](const char* file) {
            const std::string path =
                plan.system->root() + "/sys/bus/coresight/devices/" + name + "/mgmt/" + file;
            return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
        };
        Sink sink{open_register("ctl"), open_register("sts"),  open_register("rrp"),   open_register("rwp"),
                  open_register("rsz"), open_register("mode"), open_register("axictl")};
        if (!sink.size) sink.size = open_register("rdp");
        if (sink.write_pointer) sinks_.push_back(std::move(sink));
    }
}

SinkGauge::Level SinkGauge::read() {
    const std::uint64_t now = recording::steady_time();
    const std::uint64_t elapsed = now - std::exchange(read_at_, now);
    Level level;
    for (Sink& sink : sinks_) {
        read(sink, elapsed, level);
    }
    return level;
}

void SinkGauge::read(Sink& sink, std::uint64_t elapsed, Level& level) const {
    // In any other mode than 0, an ETF only passes the trace on.
    if (read_register(sink.control) % 2 == 0 || read_register(sink.mode) != 0) return;
    const std::uint64_t size = 4 * read_register(sink.size);
    if (size == 0) return;
    const bool is_tmc = static_cast<bool>(sink.mode);
    const auto status = static_cast<std::uint32_t>(read_register(sink.status));
    level.is_stopped |= is_tmc && bit(status, 2);

    const std::uint64_t pointer = read_register(sink.write_pointer);
    std::uint64_t used = 0;
    if (bit(status, 0)) {
        used = size;
    } else if (bit(static_cast<std::uint32_t>(read_register(sink.bus_control)), 7)) {
        // A byte in a nanosecond is about what the trace bus carries.
        if (std::exchange(sink.last_pointer, pointer) != pointer) sink.guessed += elapsed;
        used = std::min(sink.guessed, size / 2);
    } else {
        // An ETB's pointers count words.
        used = ((pointer - read_register(sink.read_pointer)) * (is_tmc ? 1 : 4) + size) % size;
    }
    const std::uint64_t capacity = std::min(size, area_size_);
    used = std::min(used, capacity);
    level.share = std::max(level.share, static_cast<double>(used) / static_cast<double>(capacity));
    level.room = std::min(level.room, capacity - used);
}

void SinkGauge::note_emptied() {
    for (Sink& sink : sinks_) {
        sink.guessed = 0;
    }
}

}  // namespace braid::record
