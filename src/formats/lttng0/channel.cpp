#include "formats/lttng0/channel.hpp"

namespace braid::lttng0 {
namespace {

constexpr std::uint32_t magic = 0x00d6b7ed;
constexpr std::size_t magic_offset = 16;
constexpr std::size_t smallest_page = 4096;

/// An event starts with 5 bits of ID above the cycle counter's lowest 27. Three IDs announce more.
constexpr unsigned cycle_bits = 27;
constexpr std::uint64_t cycle_mask = (1U << cycle_bits) - 1;
enum Extension : std::uint32_t { id_size_and_cycle = 29, id_and_size = 30, id_alone = 31 };

}  // namespace

std::optional<SubBufferHeader> SubBufferHeader::read(Bytes bytes) {
    if (bytes.size() < size) return std::nullopt;
    SubBufferHeader header;
    if (load<std::uint32_t>(&bytes[magic_offset]) != magic) header.order = std::endian::big;
    ByteReader reader(bytes, header.order);
    header.first_cycle = reader.u64();
    header.last_cycle = reader.u64();
    if (reader.u32() != magic) return std::nullopt;
    header.major_version = reader.u8();
    header.minor_version = reader.u8();
    header.pointer_size = reader.u8();
    header.aligns = reader.u8() != 0;
    const auto seconds = reader.u64();
    header.start_of_trace = seconds * 1'000'000'000 + reader.u64() * 1000;
    header.frequency = reader.u64();
    header.frequency_scale = reader.u32();
    header.used_size = reader.u32();
    header.whole_size = reader.u32();
    header.lost_events = reader.u32();
    header.lost_sub_buffers = reader.u32();
    return header;
}

Channel::Channel(const std::string& path, std::int32_t cpu, std::shared_ptr<const Markers> markers,
                 const SubBufferHeader& clock, formats::Context& context, std::size_t batch_capacity)
    : file_(path),
      cpu_(cpu),
      markers_(std::move(markers)),
      clock_(clock),
      context_(context),
      batch_(batch_capacity) {}

void Channel::seek(timeline::Time /*time*/) {
    header_ = {};
    next_start_ = cycle_ = 0;
    gap_ = {};
    events_ = ByteReader({});
}

void Channel::damage(std::uint64_t offset, const std::string& problem) const {
    context_.warnings.damage(file_.path(), offset, problem);
}

void Channel::close_gap(timeline::Time end) {
    const timeline::Time begin = cycle_ == 0 ? timeline::no_time : clock_.time_of(cycle_);
    gap_.close(batch_, context_.catalog, {.begin = begin, .end = end, .cpu = cpu_});
}

void Channel::load_sub_buffer() {
    const auto sound_header_at = [&](std::uint64_t offset) {
        const auto header = SubBufferHeader::read(clip(file_.bytes(), offset));
        return header && header->used_size >= SubBufferHeader::size && header->used_size <= header->whole_size
                   ? header
                   : std::nullopt;
    };
    start_ = next_start_;
    const auto header = sound_header_at(start_);
    if (!header) {
        gap_.open(timeline::Gap::Cause::damaged);
        do {
            next_start_ = std::min<std::uint64_t>(next_start_ + smallest_page, file_.bytes().size());
        } while (next_start_ < file_.bytes().size() && !sound_header_at(next_start_));
        return damage(start_,
                      "skipped " + std::to_string(next_start_ - start_) + " bytes that are not a sub-buffer");
    }
    next_start_ += header->whole_size;
    events_ = ByteReader(clip(file_.bytes(), start_, header->used_size), header->order);
    const bool is_cut = events_.rest().size() < header->used_size;
    if (is_cut) damage(file_.bytes().size(), "the last sub-buffer is cut short");
    events_.take(SubBufferHeader::size);
    final_zeros_ = events_.rest().size() - (as_text(events_.rest()).find_last_not_of('\0') + 1);
    if (header->first_cycle < cycle_)
        damage(start_, "time steps back, so events near here may be out of order");
    const auto time = clock_.time_of(header->first_cycle);
    const auto lost = static_cast<std::int32_t>(header->lost_events - header_.lost_events);
    if (lost > 0 || header->lost_sub_buffers != header_.lost_sub_buffers)
        gap_.open(timeline::Gap::Cause::dropped);
    close_gap(time);
    if (is_cut) gap_.open(timeline::Gap::Cause::damaged);
    cycle_ = header->first_cycle;
    if (lost > 0) batch_.add_lost(context_.catalog, time, lost).cpu = cpu_;
    if (header->lost_sub_buffers != header_.lost_sub_buffers)
        batch_.add_lost(context_.catalog, time, std::nullopt).cpu = cpu_;
    header_ = *header;
}

/// Throws Error if the next event cannot be found.
void Channel::read_event() {
    if (header_.aligns) events_.align(4);
    const std::uint64_t offset = start_ + events_.position();
    if (events_.rest().size() <= final_zeros_) throw Error("it is all zeros");
    const std::uint32_t word = events_.u32();
    const std::uint32_t short_id = word >> cycle_bits;
    const std::uint16_t id = short_id >= id_size_and_cycle ? events_.u16() : short_id;
    std::optional<std::uint32_t> size;
    if (short_id == id_size_and_cycle || short_id == id_and_size) size = events_.u16();
    if (size == UINT16_MAX) size = events_.u32();
    if (short_id == id_size_and_cycle) {
        if (header_.aligns) events_.align(8);
        const auto cycle = events_.u64();
        if (cycle < cycle_) damage(offset, "time steps back, so events near here may be out of order");
        cycle_ = cycle;
    } else {
        cycle_ += (word - cycle_) & cycle_mask;
    }

    const auto marker = markers_->find(id);
    if (marker == markers_->end()) {
        const auto problem = "the event ID " + std::to_string(id) + " is not known";
        if (!size || header_.aligns) throw Error(problem);
        events_.take(*size);
        return damage(offset, "skipped an event: " + problem);
    }
    timeline::Event event{.time = clock_.time_of(cycle_), .cpu = cpu_};
    marker->second.read(events_, event, batch_.arena());
    if (size > event.record_size) events_.take(*size - event.record_size);
    batch_.add(event.time, event.event_class) = event;
}

std::span<timeline::Event> Channel::next() {
    batch_.clear();
    while (batch_.has_room() && (!events_.at_end() || next_start_ < file_.bytes().size())) {
        const std::uint64_t offset = start_ + events_.position();
        try {
            events_.at_end() ? load_sub_buffer() : read_event();
        } catch (const Error& error) {
            damage(offset, std::string("skipped the rest of a sub-buffer: ") + error.what());
            events_ = ByteReader({});
            gap_.open(timeline::Gap::Cause::damaged);
        }
    }
    if (events_.at_end() && next_start_ >= file_.bytes().size()) close_gap(timeline::end_of_time);
    return batch_.events();
}

}  // namespace braid::lttng0
