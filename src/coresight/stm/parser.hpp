#pragma once

#include <braid/coresight/decoder.hpp>

namespace braid::coresight::stm {

/// The packets of MIPI STPv2, which come a nibble at a time, low nibble first.
class Parser {
public:
    explicit Parser(const Config& /*config*/) {}

    template <class Handler>
    void push(const Run& run, Statistics::Counts& counts, Handler& handler) {
        for (std::uint32_t index = 0; index < run.size; ++index) {
            const bool was_waiting = stage_ == Stage::unsynchronised;
            for (const unsigned nibble : {run.bytes[index] & 0xf, run.bytes[index] >> 4}) {
                if (!take(nibble, run.offset(index))) continue;
                ++counts.packets;
                handler.take(packet_);
            }
            counts.unsynchronised_bytes += was_waiting && stage_ == Stage::unsynchronised && ones_ == 0;
        }
    }

    bool operator==(const Parser&) const = default;

private:
    enum class Stage : std::uint8_t {
        unsynchronised,
        idle,
        opcode,
        alignment,
        payload,
        timestamp_size,
        timestamp
    };

    /// Each returns whether `packet_` is complete.
    bool take(unsigned nibble, std::uint64_t offset);
    bool take_opcode(unsigned nibble);
    bool end_payload();
    bool end_timestamp();
    bool fail();

    Packet packet_;
    std::uint64_t timestamp_ = 0;  ///< As sent
    std::uint64_t ones_offset_ = 0;
    Stage stage_ = Stage::unsynchronised;
    std::uint8_t ones_ = 0;  ///< Nibbles of 0xf in a row
    std::uint8_t nibbles_left_ = 0;
    std::uint8_t timestamp_width_ = 0;
    bool gray_timestamps_ = false;
};

}  // namespace braid::coresight::stm
