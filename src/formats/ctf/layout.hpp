#pragma once

#include <unordered_map>

#include "formats/ctf/plan.hpp"
#include "formats/source.hpp"

namespace braid::ctf {

/// Converts a clock's cycles to nanoseconds from its origin, exactly and without a division.
class CycleConverter {
public:
    /// Throws Error for an impossible frequency.
    explicit CycleConverter(const ClockDeclaration& clock);
    CycleConverter() : CycleConverter(ClockDeclaration()) {}

    timeline::Time operator()(std::uint64_t cycles) const {
        cycles += offset_cycles_;
        // The fraction is rounded down, so this is right or one too low, which the remainder shows.
        std::uint64_t time =
            cycles * whole_ + static_cast<std::uint64_t>(__uint128_t{cycles} * fraction_ >> 64);
        time += cycles * nanoseconds_per_second - time * frequency_ >= frequency_;
        return static_cast<timeline::Time>(time + static_cast<std::uint64_t>(offset_));
    }

    /// Converts the cycles since one moment, as exactly and in fewer steps.
    struct Since {
        timeline::Time start = 0;
        std::uint64_t whole = 0;
        /// These two have 64 bits of fraction, and are rounded up. The second is what `start` leaves out.
        std::uint64_t fraction = 0;
        std::uint64_t rest = 0;
        std::uint64_t frequency = 1;
        std::uint64_t remainder = 0;

        /// For fewer cycles than `cycles_until` gives for any time.
        std::uint32_t operator()(std::uint32_t cycles) const {
            return static_cast<std::uint32_t>(cycles * whole +
                                              ((__uint128_t{cycles} * fraction + rest) >> 64));
        }

        /// How many cycles lie before `time`, and within the reach of this.
        std::uint64_t cycles_until(timeline::Time time) const;
    };

    Since since(std::uint64_t cycles) const;
    /// Times that are this many cycles apart differ.
    std::uint32_t cycles_per_step() const {
        return static_cast<std::uint32_t>(
            std::min<std::uint64_t>((frequency_ - 1) / nanoseconds_per_second + 1, UINT32_MAX));
    }

    /// The offset is left out if nanoseconds cannot hold it.
    bool offset_fits() const { return offset_fits_; }

private:
    static constexpr std::uint64_t nanoseconds_per_second = 1'000'000'000;

    std::uint64_t frequency_;
    /// Nanoseconds per cycle, with 64 bits of fraction.
    std::uint64_t whole_ = 0;
    std::uint64_t fraction_ = 0;
    std::uint64_t offset_cycles_ = 0;
    timeline::Time offset_ = 0;
    bool offset_fits_ = true;
};

/// An event's stored values are the packet's, then its contexts', then its payload's.
struct EventLayout {
    const timeline::EventClass* event_class = nullptr;
    /// Set when there is nothing to decode: no context, and a payload of whole bytes that is read in place.
    std::optional<std::uint32_t> plain_size;
    std::uint32_t payload_alignment = 1;
    std::uint32_t value_count = 0;
    Plan context;
    Plan payload;
    const timeline::Field* thread_name = nullptr;
    /// A mark's format, for the message that is its first field and its last value.
    std::optional<std::string> format;
    /// An exported loss of unknown size, whose last value is its absent count.
    bool lacks_count = false;
};

/// An unsigned number that one load of eight bytes covers.
struct WordField {
    std::uint32_t byte = 0;
    unsigned shift = 0;
    std::uint64_t mask = 0;
    std::endian order = std::endian::little;

    std::uint64_t read(const std::uint8_t* place) const {
        return load<std::uint64_t>(place + byte, order) >> shift & mask;
    }
};

/// An event header of whole bytes with nothing but a class ID and a timestamp to read. It may have a second
/// form, as LTTng's do (CTF 1.8, section 6.1).
struct PlainHeader {
    struct Form {
        std::uint32_t size = 0;
        WordField id;
        WordField timestamp;
    };

    /// How many bytes reading it may touch, since it is read in whole words.
    std::size_t reach() const { return std::max(compact.size, extended.size) + 8; }

    /// Null if the header at `place` has yet another form.
    const Form* form_at(const std::uint8_t* place) const {
        const std::uint64_t id = compact.id.read(place);
        return id <= highest_id ? &compact : id == extended_id ? &extended : nullptr;
    }

    Form compact;
    std::uint64_t highest_id = ~std::uint64_t{0};
    Form extended;
    /// What `compact.id` reads in the extended form, or 0 without one.
    std::uint64_t extended_id = 0;
};

struct StreamLayout {
    Plan packet_context;
    std::uint32_t packet_value_count = 0;
    /// The values of the packet context that its events show.
    std::vector<std::uint32_t> shown_packet_values;
    /// The width of each register that the packet context fills, or 0.
    std::array<std::uint8_t, registers::first_free> packet_bits{};

    Plan event_header;
    std::optional<PlainHeader> plain_header;
    bool has_time = false;
    bool header_has_time = false;
    /// An event's timestamp may have 16 bits or fewer, and so is often zero.
    bool has_tiny_timestamp = false;
    /// An event may be interrupted between reading a timestamp that wraps and being written.
    bool may_be_overtaken = false;
    CycleConverter to_time;

    std::unordered_map<std::uint64_t, EventLayout> events;
    /// Most of `events` again, by the low bits of their IDs.
    std::vector<std::pair<std::uint64_t, const EventLayout*>> shortcuts{1};

    const EventLayout* find(std::uint64_t id) const {
        const auto& [known_id, layout] = shortcuts[id & (shortcuts.size() - 1)];
        if (known_id == id && layout) [[likely]] {
            return layout;
        }
        const auto found = events.find(id);
        return found == events.end() ? nullptr : &found->second;
    }
};

/// A trace's metadata, compiled.
struct TraceLayout {
    Plan packet_header;
    std::uint32_t header_value_count = 0;
    std::optional<std::uint32_t> uuid_value;
    std::string uuid;
    /// The four bytes that start each packet, if they are the magic number.
    std::string leading_magic;
    bool has_magic = false;
    bool has_stream_class = false;
    bool has_stream_instance = false;
    std::map<std::uint64_t, StreamLayout> streams;
    std::uint32_t register_count = 0;
    std::int32_t pid = timeline::no_id;
    /// For the events that name none.
    std::int32_t cpu = timeline::no_id;
    /// Its files may be dumps of memory, in which zeros fill what was not used.
    bool may_be_padded = false;
    /// That of the lowest stream class that has times.
    std::optional<ClockDeclaration> clock;
    /// Shared by the trace's streams.
    mutable ValueBudget budget;
};

inline constexpr std::uint32_t packet_magic = 0xC1FC1FC1;

/// Declares the event classes in the catalog. One that cannot be decoded is left out, with a warning.
TraceLayout compile(Metadata& metadata, const std::string& file, formats::Context& context);

}  // namespace braid::ctf
