#pragma once

#include <braid/coresight/decoder.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

#include "coresight/cursor.hpp"

namespace braid::coresight {

/// Cuts a byte-oriented protocol into packets: finds synchronisation, joins packets that straddle runs, and
/// drops what follows a bad one. All of them synchronise on zeros followed by 0x80.
///
/// A `Parser` has `sync_zeros`, `parse(cursor, packet)` for a packet whose header is not zero, and may have
/// `parse_extension(byte, packet)` for one whose header is.
template <class Parser>
class PacketStream {
public:
    explicit PacketStream(const Config& config)
        : parser_(config),
          never_waits_(config.protocol == Protocol::itm && config.starts_synchronised),
          synchronised_(never_waits_) {}

    /// Calls `handler.take(packet)`. A handler may also have `take_in_bulk(parser, run, index, counts)`,
    /// which deals with as many whole packets as it likes and returns the index after them.
    template <class Handler>
    [[gnu::always_inline]] void push(const Run& run, Statistics::Counts& counts, Handler handler) {
        std::uint32_t index = carried_ != 0 ? complete_carried(run, counts, handler) : 0;
        while (index < run.size) {
            if (zeros_ != 0 || !synchronised_) {
                index = seek(run, index, counts, handler);
                continue;
            }
            if constexpr (requires { handler.take_in_bulk(parser_, run, index, counts); }) {
                index = handler.take_in_bulk(parser_, run, index, counts);
                if (index == run.size) break;
            }
            index = take_packet(run, index, counts, handler);
        }
    }

    bool operator==(const PacketStream&) const = default;

private:
    static constexpr std::uint32_t longest_packet = 40;

    /// Returns the index after it.
    template <class Handler>
    [[gnu::noinline]] std::uint32_t take_packet(const Run& run, std::uint32_t index,
                                                Statistics::Counts& counts, Handler handler) {
        if (run.bytes[index] == 0) return seek(run, index, counts, handler);
        const std::uint32_t left = run.size - index;
        const std::uint32_t size = parse(run.bytes + index, left, run.offset(index), counts, handler);
        if (size != 0) return index + size;
        std::copy_n(run.bytes + index, left, carry_.begin());
        carried_ = left;
        start_ = run.offset(index);
        return run.size;
    }

    /// Returns the packet's size, or 0 if it is cut short.
    template <class Handler>
    [[gnu::noinline]] std::uint32_t parse(const std::uint8_t* bytes, std::uint32_t size, std::uint64_t offset,
                                          Statistics::Counts& counts, Handler handler) {
        Cursor cursor(bytes, bytes + size);
        Packet packet = {.offset = offset, .header = bytes[0]};
        const Parser before = parser_;
        parser_.parse(cursor, packet);
        if (cursor.overran()) {
            parser_ = before;
            return 0;
        }
        deliver(packet, counts, handler);
        return static_cast<std::uint32_t>(cursor.place() - bytes);
    }

    template <class Handler>
    [[gnu::noinline]] std::uint32_t complete_carried(const Run& run, Statistics::Counts& counts,
                                                     Handler handler) {
        const std::uint32_t old = carried_;
        const std::uint32_t added = std::min(run.size, longest_packet - old);
        std::copy_n(run.bytes, added, carry_.begin() + old);
        carried_ += added;
        const std::uint32_t size = parse(carry_.data(), carried_, start_, counts, handler);
        if (size == 0) return added;
        carry_ = {};
        carried_ = 0;
        start_ = 0;
        return size - old;
    }

    /// Deals with zeros and the byte after them, and with anything while unsynchronised.
    template <class Handler>
    [[gnu::noinline]] std::uint32_t seek(const Run& run, std::uint32_t index, Statistics::Counts& counts,
                                         Handler handler) {
        if (zeros_ == 0) {
            const auto* zero =
                static_cast<const std::uint8_t*>(std::memchr(run.bytes + index, 0, run.size - index));
            const auto first = zero == nullptr ? run.size : static_cast<std::uint32_t>(zero - run.bytes);
            counts.unsynchronised_bytes += first - index;
            index = first;
            if (index == run.size) return index;
            start_ = run.offset(index);
        }
        for (; index < run.size && run.bytes[index] == 0; ++index) {
            ++zeros_;
        }
        if (index == run.size) return index;

        const std::uint8_t byte = run.bytes[index];
        const std::uint64_t zeros = std::exchange(zeros_, 0);
        Packet packet = {.offset = std::exchange(start_, 0)};
        if (byte != 0x80 || zeros < Parser::sync_zeros) {
            if (!synchronised_) {
                counts.unsynchronised_bytes += zeros;
                return index;
            }
            if constexpr (requires { parser_.parse_extension(byte, packet); }) {
                if (zeros == 1) parser_.parse_extension(byte, packet);
            }
            const bool is_bad = packet.kind == PacketKind::bad;
            deliver(packet, counts, handler);
            if (!is_bad) return index + 1;
            // A damaged packet may have swallowed some of a true synchronisation's zeros.
            if (byte != 0x80) return index;
        }
        synchronised_ = true;
        packet = {.offset = packet.offset, .kind = PacketKind::alignment};
        deliver(packet, counts, handler);
        return index + 1;
    }

    template <class Handler>
    void deliver(Packet& packet, Statistics::Counts& counts, Handler handler) {
        if (packet.kind == PacketKind::bad) [[unlikely]] {
            if (packet.reason == Reason::none) packet.reason = Reason::bad_packet;
            synchronised_ = never_waits_;
        }
        ++counts.packets;
        handler.take(packet);
    }

    Parser parser_;
    bool never_waits_;
    bool synchronised_;
    std::uint32_t carried_ = 0;
    std::uint64_t zeros_ = 0;
    std::uint64_t start_ = 0;  ///< Of the carried bytes or the zeros
    std::array<std::uint8_t, longest_packet> carry_{};
};

}  // namespace braid::coresight
