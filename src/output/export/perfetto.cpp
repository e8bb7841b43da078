// Perfetto's stable subset for other producers: track descriptors and track events. The field numbers are
// those of protos/perfetto/trace in its sources.

#include <protozero/pbf_writer.hpp>

#include "base/escape.hpp"
#include "output/export/formats.hpp"
#include "output/export/tracks.hpp"
#include "output/plan_cache.hpp"
#include "output/values.hpp"

namespace braid::output {
namespace {

using protozero::pbf_writer;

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

class PerfettoWriter final : public TrackWriter {
public:
    PerfettoWriter(PendingOutput& output, timeline::Time start)
        : output_(output), origin_(std::min<timeline::Time>(start, 0)) {
        pbf_writer trace(bytes_);
        pbf_writer packet(trace, trace_packet);
        packet.add_uint32(packet_field::sequence, 1);
        packet.add_uint32(packet_field::flags, packet_field::state_cleared);
    }

    void declare(const Track& track) override {
        namespace field = descriptor_field;
        pbf_writer trace(bytes_);
        pbf_writer packet(trace, trace_packet);
        packet.add_uint32(packet_field::sequence, 1);
        pbf_writer descriptor(packet, packet_field::descriptor);
        descriptor.add_uint64(field::uuid, track.id);
        if (track.parent) descriptor.add_uint64(field::parent, track.parent->id);
        const bool is_thread = track.kind == Track::Kind::thread;
        if (is_thread || track.kind == Track::Kind::process) {
            pbf_writer task(descriptor, is_thread ? field::thread : field::process);
            task.add_int32(field::pid, track.pid);
            if (is_thread) task.add_int32(field::tid, track.tid);
            if (!track.name.empty())
                add_text(task, is_thread ? field::thread_name : field::process_name, track.name);
            return;
        }
        add_text(descriptor, field::name, track.name);
        if (track.kind == Track::Kind::counter) descriptor.add_message(field::counter, "", 0);
    }

    void write(const Track& track, const TrackEvent& event) override {
        if (bytes_.size() >= 1 << 18) flush();
        pbf_writer trace(bytes_);
        pbf_writer packet(trace, trace_packet);
        packet.add_uint64(packet_field::timestamp, static_cast<std::uint64_t>(std::max(event.time, origin_)) -
                                                       static_cast<std::uint64_t>(origin_));
        packet.add_uint32(packet_field::sequence, 1);
        if (event.known_name) intern(packet, *event.known_name);

        pbf_writer body(packet, packet_field::track_event);
        // TYPE_SLICE_BEGIN, TYPE_SLICE_END, TYPE_INSTANT and TYPE_COUNTER count from 1.
        body.add_enum(event_field::type, static_cast<std::int32_t>(event.kind) + 1);
        body.add_uint64(event_field::track, track.id);
        if (event.kind == TrackEvent::Kind::counter)
            return body.add_double(event_field::real_counter, event.value);
        if (event.known_name) {
            body.add_uint64(event_field::name_id, event.known_name->index + 1);
        } else if (event.kind != TrackEvent::Kind::end) {
            add_text(body, event_field::name, event.name);
        }
        if (event.event) {
            for (const auto& [name, field] : arguments_.get(*event.event->event_class, flat_fields)) {
                add_member(body, event_field::annotations, name, (*event.event)[*field]);
            }
        }
        for (const auto& [name, value] : event.details) {
            add_member(body, event_field::annotations, name, value);
        }
    }

    void flush() {
        output_.write(bytes_);
        bytes_.clear();
    }

private:
    void add_text(pbf_writer& message, unsigned field, std::string_view text) {
        text = as_utf8(text, repaired_);
        message.add_string(field, text.empty() ? "" : text.data(), text.size());
    }

    void intern(pbf_writer& packet, const analysis::Name& name) {
        packet.add_uint32(packet_field::flags, packet_field::needs_state);
        if (name.index >= interned_.size()) interned_.resize(name.index + 1);
        if (interned_[name.index]) return;
        interned_[name.index] = true;
        pbf_writer data(packet, packet_field::interned);
        pbf_writer entry(data, interned_field::event_names);
        entry.add_uint64(interned_field::id, name.index + 1);
        add_text(entry, interned_field::name, name.text);
    }

    void add_member(pbf_writer& message, unsigned field, std::string_view name,
                    const timeline::Value& value) {
        if (!value) return;
        pbf_writer annotation(message, field);
        add_text(annotation, annotation_field::name, name);
        add_value(annotation, value);
    }

    void add_members(pbf_writer& annotation, const timeline::Value& structure) {
        for (std::size_t index = 0; index < structure.size(); ++index) {
            const timeline::Field& member = structure.type().fields[index];
            if (member.use != timeline::Field::Use::hidden)
                add_member(annotation, annotation_field::members, member.name, structure[index]);
        }
    }

    /// Always writes something, since protozero drops an empty message, which would shift an array.
    void add_value(pbf_writer& annotation, const timeline::Value& value) {
        using timeline::Kind;
        namespace field = annotation_field;
        if (const timeline::Label* label = exact_label(value))
            return add_text(annotation, field::text, label->name);
        const std::size_t size_before = bytes_.size();
        switch (value.kind()) {
            case Kind::boolean:
                return annotation.add_bool(field::boolean, value.as_unsigned() != 0);
            case Kind::unsigned_integer:
                return annotation.add_uint64(
                    value.type().base == 16 ? field::pointer : field::unsigned_integer, value.as_unsigned());
            case Kind::signed_integer:
                return annotation.add_int64(field::signed_integer, value.as_signed());
            case Kind::real:
                return annotation.add_double(field::real, value.as_real());
            case Kind::text:
                return add_text(annotation, field::text, value.as_text());
            case Kind::structure:
                add_members(annotation, value);
                break;
            case Kind::array:
                for (std::size_t index = 0; index < value.size(); ++index) {
                    pbf_writer element(annotation, field::elements);
                    add_value(element, value[index]);
                }
                break;
            default:
                break;
        }
        if (bytes_.size() == size_before) add_text(annotation, field::text, "");
    }

    PendingOutput& output_;
    /// Its timestamps are unsigned.
    timeline::Time origin_;
    std::string bytes_;
    std::string repaired_;
    std::vector<bool> interned_;
    PlanCache<std::vector<NamedField>> arguments_;
};

}  // namespace

void write_perfetto(query::Selection& selection, PendingOutput& output) {
    PerfettoWriter writer(output, selection.start());
    write_tracks(selection, writer);
    writer.flush();
}

}  // namespace braid::output
