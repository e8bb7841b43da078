#include "fuzz/ctf/digest.hpp"

#include "fuzz/target.hpp"

namespace braid::fuzz {
namespace {

void mix(const timeline::Value& value, std::uint64_t& hash, std::int64_t& values_left) {
    --values_left;
    require(value.kind() != timeline::Kind::variant, "a variant is only declared");
    if (value.kind() == timeline::Kind::text) {
        hash = hash * 31 + std::hash<std::string>()(std::string(value.as_text()));
    } else if (value.kind() < timeline::Kind::text) {
        hash = hash * 31 + value.as_unsigned();
    } else {
        // From the end, where an overrun would be.
        for (std::size_t index = value.size(); index > 0 && values_left > 0; --index) {
            mix(value[index - 1], hash, values_left);
        }
        values_left -= value.size() / 16;
    }
}

}  // namespace

Digest digest(timeline::Stream& stream, std::int64_t most_values) {
    Digest result;

    for (std::span<timeline::Event> events; most_values > 0 && !(events = stream.next()).empty();) {
        for (const timeline::Event& event : events) {
            ++result.events;
            result.last_time = event.time;
            result.hash += static_cast<std::uint64_t>(event.time) + event.tid;
            if (event.record_size != 0) result.hash += event.record[event.record_size - 1];
            mix(event.fields(), result.hash, most_values);
        }
    }
    return result;
}

void read_thrice(timeline::Stream& stream) {
    const Digest first = digest(stream);
    stream.seek(first.last_time);
    digest(stream, 1);
    stream.seek(timeline::no_time);
    require(digest(stream) == first, "a stream reads the same after rewinding");
}

}  // namespace braid::fuzz
