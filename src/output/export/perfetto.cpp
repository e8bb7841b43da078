// Perfetto's stable subset for other producers: track descriptors and track events. The field numbers are
// those of protos/perfetto/trace in its sources.

#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "base/escape.hpp"
#include "output/export/formats.hpp"
#include "output/export/tracks.hpp"
#include "output/plan_cache.hpp"
#include "output/values.hpp"

namespace braid::output {
namespace {

constexpr unsigned trace_packet = 1;

namespace packet_field {
enum : unsigned {
    timestamp = 8,
    sequence = 10,
    track_event = 11,
    interned = 12,
    flags = 13,
    descriptor = 60
};
enum : unsigned { state_cleared = 1, needs_state = 2 };
}  // namespace packet_field
namespace interned_field {
enum : unsigned { event_names = 2 };
enum : unsigned { id = 1, name = 2 };
}  // namespace interned_field
namespace descriptor_field {
enum : unsigned { uuid = 1, name = 2, process = 3, thread = 4, parent = 5, counter = 8 };
enum : unsigned { pid = 1, tid = 2, thread_name = 5, process_name = 6 };
}  // namespace descriptor_field
namespace event_field {
enum : unsigned { annotations = 4, type = 9, name_id = 10, track = 11, name = 23, real_counter = 44 };
}
namespace annotation_field {
enum : unsigned { boolean = 2, unsigned_integer, signed_integer, real, text, pointer };
enum : unsigned { name = 10, members = 11, elements = 12 };
}  // namespace annotation_field

/// Every packet is of this one.
constexpr unsigned sequence = 1;

class PerfettoWriter final : public TrackWriter {
public:
    explicit PerfettoWriter(timeline::Time start) : origin_(std::min<timeline::Time>(start, 0)) {}

    void start() {
        const std::size_t packet = open_packet();
        add_number(packet_field::flags, packet_field::state_cleared);
        close(packet);
    }

    void declare(const Track& track) override {
        namespace field = descriptor_field;
        const std::size_t packet = open_packet();
        const std::size_t descriptor = open(packet_field::descriptor);
        add_number(field::uuid, track.id);
        if (track.parent) add_number(field::parent, track.parent->id);
        const bool is_thread = track.kind == Track::Kind::thread;
        if (is_thread || track.kind == Track::Kind::process) {
            const std::size_t task = open(is_thread ? field::thread : field::process);
            add_number(field::pid, static_cast<std::uint64_t>(track.pid));
            if (is_thread) add_number(field::tid, static_cast<std::uint64_t>(track.tid));
            if (!track.name.empty())
                add_text(is_thread ? field::thread_name : field::process_name, track.name);
            close(task);
        } else {
            add_text(field::name, track.name);
            if (track.kind == Track::Kind::counter) close(open(field::counter));
        }
        close(descriptor);
        close(packet);
    }

    void declare(const analysis::Name& name) override {
        const std::size_t packet = open_packet();
        add_number(packet_field::flags, packet_field::needs_state);
        const std::size_t data = open(packet_field::interned);
        const std::size_t entry = open(interned_field::event_names);
        add_number(interned_field::id, name.index + 1);
        add_text(interned_field::name, name.text);
        close(entry);
        close(data);
        close(packet);
    }

    void write(const Track& track, const TrackEvent& event) override {
        const std::size_t packet = open_packet();
        add_number(packet_field::timestamp, static_cast<std::uint64_t>(std::max(event.time, origin_)) -
                                                static_cast<std::uint64_t>(origin_));
        if (event.known_name) add_number(packet_field::flags, packet_field::needs_state);
        const std::size_t body = open(packet_field::track_event);
        // TYPE_SLICE_BEGIN, TYPE_SLICE_END, TYPE_INSTANT and TYPE_COUNTER count from 1.
        add_number(event_field::type, static_cast<std::uint64_t>(event.kind) + 1);
        add_number(event_field::track, track.id);
        if (event.kind == TrackEvent::Kind::counter) {
            add_real(event_field::real_counter, event.value);
        } else if (event.known_name) {
            add_number(event_field::name_id, event.known_name->index + 1);
        } else if (event.kind != TrackEvent::Kind::end) {
            add_text(event_field::name, event.name);
        }
        if (event.event) {
            for (const auto& [name, field] : arguments_.get(*event.event->event_class, arguments_of)) {
                const timeline::Value value = (*event.event)[*field];
                if (!value) continue;
                const std::size_t annotation = open(event_field::annotations);
                out_ = name.write(buffer_, out_);
                add_value(value);
                close(annotation);
            }
        }
        for (const auto& [name, value] : event.details) {
            add_member(event_field::annotations, name, value);
        }
        close(body);
        close(packet);
    }

private:
    using Wire = protozero::pbf_wire_type;
    /// Each with its name as an annotation has it.
    using Arguments = std::vector<std::pair<Snippet, const timeline::Field*>>;

    // protozero's own writer moves each message when it closes, which takes most of an export's time.

    [[gnu::always_inline]] void add_varint(std::uint64_t number) {
        out_ += protozero::add_varint_to_buffer(out_, number);
    }

    [[gnu::always_inline]] void add_tag(unsigned field, Wire wire) {
        add_varint(field << 3 | static_cast<unsigned>(wire));
    }

    [[gnu::always_inline]] void add_number(unsigned field, std::uint64_t number) {
        add_tag(field, Wire::varint);
        add_varint(number);
    }

    void add_real(unsigned field, double number) {
        add_tag(field, Wire::fixed64);
        auto bits = std::bit_cast<std::uint64_t>(number);
        if constexpr (std::endian::native == std::endian::big) bits = swap_bytes(bits);
        out_ = put(out_, {reinterpret_cast<const char*>(&bits), sizeof bits});
    }

    void add_text(unsigned field, std::string_view text) {
        text = as_utf8(text, repaired_);
        out_ = buffer_.room(out_, text.size());
        add_tag(field, Wire::length_delimited);
        add_varint(text.size());
        if (!text.empty()) out_ = put(out_, text);
    }

    /// Returns where the message starts, after one byte for its length. There is room for a few numbers.
    [[gnu::always_inline]] std::size_t open(unsigned field) {
        out_ = buffer_.room(out_);
        add_tag(field, Wire::length_delimited);
        return static_cast<std::size_t>(++out_ - buffer_.begin());
    }

    [[gnu::always_inline]] std::size_t open_packet() {
        const std::size_t packet = open(trace_packet);
        add_number(packet_field::sequence, sequence);
        return packet;
    }

    [[gnu::always_inline]] void close(std::size_t start) {
        const std::size_t size = static_cast<std::size_t>(out_ - buffer_.begin()) - start;
        if (size >= 0x80) return close_long(start, size);
        buffer_.begin()[start - 1] = static_cast<char>(size);
    }

    void close_long(std::size_t start, std::size_t size) {
        const int more = protozero::length_of_varint(size) - 1;
        out_ = buffer_.room(out_) + more;
        char* const message = buffer_.begin() + start;
        std::memmove(message + more, message, size);
        protozero::add_varint_to_buffer(message - 1, size);
    }

    static Arguments arguments_of(const timeline::EventClass& event_class) {
        Arguments arguments;
        PerfettoWriter scratch(0);
        for (const auto& [name, field] : flat_fields(event_class)) {
            scratch.add_text(annotation_field::name, name);
            arguments.emplace_back(std::string(scratch.take()), field);
        }
        return arguments;
    }

    void add_member(unsigned field, std::string_view name, const timeline::Value& value) {
        if (!value) return;
        const std::size_t annotation = open(field);
        add_text(annotation_field::name, name);
        add_value(value);
        close(annotation);
    }

    [[gnu::always_inline]] void add_value(const timeline::Value& value) {
        const timeline::Type& type = value.type();
        if (!type.labels.empty() || type.kind != timeline::Kind::unsigned_integer)
            return add_any_value(value);
        add_unsigned(value);
    }

    [[gnu::always_inline]] void add_unsigned(const timeline::Value& value) {
        namespace field = annotation_field;
        add_number(value.type().base == 16 ? field::pointer : field::unsigned_integer, value.as_unsigned());
    }

    /// Always writes something, since a viewer drops an annotation without a value, which would shift an
    /// array.
    void add_any_value(const timeline::Value& value) {
        using timeline::Kind;
        namespace field = annotation_field;
        if (const timeline::Label* label = exact_label(value)) return add_text(field::text, label->name);
        const std::ptrdiff_t size_before = out_ - buffer_.begin();
        switch (value.kind()) {
            case Kind::boolean:
                return add_number(field::boolean, value.as_unsigned() != 0);
            case Kind::unsigned_integer:
                return add_unsigned(value);
            case Kind::signed_integer:
                return add_number(field::signed_integer, value.as_unsigned());
            case Kind::real:
                return add_real(field::real, value.as_real());
            case Kind::text:
                return add_text(field::text, value.as_text());
            case Kind::structure:
                for (std::size_t index = 0; index < value.size(); ++index) {
                    const timeline::Field& member = value.type().fields[index];
                    if (member.use != timeline::Field::Use::hidden)
                        add_member(field::members, member.name, value[index]);
                }
                break;
            case Kind::array:
                for (std::size_t index = 0; index < value.size(); ++index) {
                    const std::size_t element = open(field::elements);
                    add_value(value[index]);
                    close(element);
                }
                break;
            default:
                break;
        }
        if (out_ - buffer_.begin() == size_before) add_text(field::text, "");
    }

    /// Its timestamps are unsigned.
    timeline::Time origin_;
    std::string repaired_;
    PlanCache<Arguments> arguments_;
};

}  // namespace

void write_perfetto(query::Selection& selection, PendingOutput& output) {
    const timeline::Time start = selection.start();
    PerfettoWriter opening(start);
    opening.start();
    const auto write = [&](std::string_view bytes) {
        output.write(opening.take());
        output.write(bytes);
    };
    write_tracks(selection, [&] { return std::make_unique<PerfettoWriter>(start); }, write);
    write("");
}

}  // namespace braid::output
