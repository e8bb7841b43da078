#pragma once

#include <array>

#include "formats/capture/firmware/messages.hpp"

namespace braid::capture {

/// Tells text from numbers. Nothing in a write says which it is, so it goes by the others of the same size to
/// the same port.
class TextPorts {
public:
    static constexpr std::size_t port_limit = 256;

    void learn(const Message& write);
    /// How many of its bytes are text, without the zeros that pad it; 0 if it is a number.
    std::size_t text_size(const Message& write) const;

private:
    struct Counts {
        std::uint32_t writes = 0;
        std::uint32_t text = 0;
        /// Small numbers look like one padded character.
        std::uint32_t filled = 0;
        /// How many more bytes the last UTF-8 character needs.
        unsigned continuations = 0;
    };

    struct Port {
        /// For 8, 16 and 32 bits.
        std::array<Counts, 3> sizes;
        bool has_line_end = false;
    };

    std::vector<Port> ports_{port_limit};
};

}  // namespace braid::capture
