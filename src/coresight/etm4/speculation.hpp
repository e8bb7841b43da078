#pragma once

#include <braid/coresight/packet.hpp>

#include <algorithm>
#include <deque>

namespace braid::coresight::etm4 {

/// Holds packets until the P0 elements among them are committed or cancelled (DDI 0487, D4.5). Other packets
/// wait for the next P0 element, since only that shows that execution went on from them.
class Speculation {
public:
    /// In P0 elements. The deepest in any capture that we know is 255.
    static constexpr std::uint32_t deepest = 1024;
    /// In packets. Only damaged or idle trace waits this long.
    static constexpr std::size_t longest_wait = std::size_t{4} * deepest;

    /// Whether a packet stands whatever becomes of the execution around it.
    static bool is_independent(const Packet& packet) {
        return packet.kind == PacketKind::timestamp || packet.kind == PacketKind::timestamp_marker ||
               packet.kind == PacketKind::cycle_count || packet.kind == PacketKind::event ||
               packet.kind == PacketKind::instrumentation;
    }

    bool empty() const { return entries_.empty(); }
    std::size_t size() const { return entries_.size(); }
    std::uint64_t depth() const { return depth_; }

    /// `elements` is how many P0 elements `packet` holds.
    void add(const Packet& packet, std::uint32_t elements) {
        entries_.push_back({packet, elements});
        depth_ += elements;
    }

    /// Passes the oldest `count` P0 elements, and what precedes them, to `apply`. There must be that many.
    template <class Apply>
    void commit(std::uint64_t count, Apply apply) {
        depth_ -= count;
        while (count != 0) {
            Entry& oldest = entries_.front();
            if (oldest.elements > count) {
                Packet part = oldest.packet;
                part.count = static_cast<std::uint32_t>(count);
                oldest.packet.count = oldest.elements -= part.count;
                if (part.kind == PacketKind::atoms) oldest.packet.value >>= count;
                return apply(part);
            }
            count -= oldest.elements;
            apply(oldest.packet);
            entries_.pop_front();
        }
    }

    /// Drops the newest `count` P0 elements, and what depends on them. There must be that many.
    void cancel(std::uint64_t count) {
        depth_ -= count;
        for (auto entry = entries_.end(); count != 0;) {
            --entry;
            if (entry->elements > count) {
                entry->packet.count = entry->elements -= static_cast<std::uint32_t>(count);
                return;
            }
            count -= entry->elements;
            if (!is_independent(entry->packet)) entry = entries_.erase(entry);
        }
    }

    /// Inverts the newest atom, and drops the addresses that it led to. False if there is none.
    bool mispredict() {
        for (auto entry = entries_.end(); entry != entries_.begin();) {
            Packet& packet = (--entry)->packet;
            if (packet.kind == PacketKind::atoms) {
                packet.value ^= std::uint64_t{1} << (packet.count - 1);
                return true;
            }
            if (packet.kind == PacketKind::ignore) return true;  // Traced before the trace info
            if (packet.kind != PacketKind::address) continue;
            if (packet.has(Packet::has_context)) {
                packet.kind = PacketKind::context;
            } else {
                entry = entries_.erase(entry);
            }
        }
        return false;
    }

    /// Passes every packet to `visit(packet, elements)`, oldest first, and forgets them.
    template <class Visitor>
    void drain(Visitor visit) {
        for (const Entry& entry : entries_) {
            visit(entry.packet, entry.elements);
        }
        entries_.clear();
        depth_ = 0;
    }

    bool operator==(const Speculation&) const = default;

private:
    struct Entry {
        Packet packet;
        std::uint32_t elements;

        bool operator==(const Entry&) const = default;
    };

    std::deque<Entry> entries_;
    std::uint64_t depth_ = 0;
};

}  // namespace braid::coresight::etm4
