#pragma once

#include "formats/capture/firmware/messages.hpp"

namespace braid::capture {

enum class DwtPacket : std::uint8_t {
    counter_wrap,
    exception,
    sample,
    sleep,
    /// The last four are of comparator `comparator_of`.
    data_match,
    data_pc,
    data_address,
    data_value,
    other,
};

/// DDI 0403, D4.3. Armv8-M adds the match, and addresses of one and four bytes.
inline DwtPacket classify_dwt(const Message& message) {
    using enum DwtPacket;
    const unsigned id = message.channel;
    if (id == 0 && message.bits == 8) return counter_wrap;
    if (id == 1 && message.bits == 16 && (message.value >> 12 & 3) != 0) return exception;
    if (id == 2) return message.bits == 32 ? sample : message.bits == 8 && message.value == 0 ? sleep : other;
    if (id < 8 || id >= 24) return other;
    if (id >= 16) return data_value;
    if (id % 2 == 1) return data_address;
    return message.bits == 32 ? data_pc : message.bits == 8 && message.value == 1 ? data_match : other;
}

inline unsigned comparator_of(const Message& message) {
    return message.channel >> 1 & 3;
}

}  // namespace braid::capture
