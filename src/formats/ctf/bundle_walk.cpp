#include "formats/ctf/bundle_walk.hpp"

namespace braid::ctf {

void BundleWalk::use(std::shared_ptr<const BundleRules> rules, const TraceLayout& layout,
                     const NamedBytes& file, std::size_t stream_count, Jobs& jobs) {
    rules_ = std::move(rules);
    if (rules_ && !bundling_) bundling_ = std::make_unique<Bundling>(layout, file, stream_count, jobs);
}

void BundleWalk::restart() {
    leave();
    slice_ = nullptr;
    if (bundling_) bundling_->follow(rules_);
}

void BundleWalk::enter(const Packet& packet, const Cursor& cursor) {
    unbundled_ = rules_ ? bundling_->events_of(packet, cursor.registers) : std::nullopt;
    is_in_vain_ = false;
    limit_ = unbundled_ ? cursor.position : cursor.end;
    next_packet_ = packet.next_offset;
}

BundleWalk::Step BundleWalk::step(Cursor& cursor, bool batch_is_empty) {
    if (parts_.empty()) return take_slice(cursor, batch_is_empty);
    const Bundled::Part& part = parts_.front();
    if (!part.bundle && part.end == 0) return check_names(cursor, batch_is_empty);
    parts_ = parts_.subspan(1);
    if (part.bundle) return {.bundle = &part};
    cursor.position = std::uint64_t{part.begin} * 8;
    limit_ = std::uint64_t{part.end} * 8;
    return {};
}

BundleWalk::Step BundleWalk::take_slice(Cursor& cursor, bool batch_is_empty) {
    const Slice events = *unbundled_;
    cursor.registers[registers::clock] = events.clock;
    if (is_in_vain_ || events.end - events.begin < Bundling::shortest_slice) {
        unbundled_.reset();
        cursor.position = std::uint64_t{events.begin} * 8;
        limit_ = cursor.end;
        return {};
    }
    // The batch may refer to the slice before.
    if (slice_ && !batch_is_empty) return {.ends_batch = true};
    slice_ = &bundling_->bundle(events, next_packet_);
    parts_ = slice_->parts;
    unbundled_ = slice_->rest;
    is_in_vain_ = slice_->is_in_vain;
    return {};
}

/// The reader must first have had the events so far. If a name is not as expected, the rest of the packet
/// comes singly.
BundleWalk::Step BundleWalk::check_names(const Cursor& cursor, bool batch_is_empty) {
    if (!batch_is_empty) return {.ends_batch = true};
    if (bundling_->confirm_names(*slice_)) {
        parts_ = parts_.subspan(1);
        is_in_vain_ &= !bundling_->has_new_thread_name(*slice_);
    } else {
        leave();
        limit_ = cursor.end;
    }
    return {};
}

}  // namespace braid::ctf
