#pragma once

#include <braid/coresight/memory.hpp>

/// What decoders need of the public types, and their users do not.
#include "braid/coresight/decoder.hpp"

namespace braid::coresight {

struct MemoryAccess {
    static const Memory::Reader& reader(const Memory& memory);
    /// How many bytes the reader may serve from an `address` that no piece holds.
    static std::uint64_t gap_size(const Memory& memory, std::uint64_t address, const Context& context);
    /// `context` without the parts that make no difference to what it sees.
    static Context simplify(const Memory& memory, const Context& context);
};

struct DecoderAccess {
    /// Lets it give an element for each Path. Call it only after a `reset`, or before any `push`.
    [[gnu::visibility("hidden")]] static void take_paths(Decoder& decoder, bool wanted);
};

/// The inverse of `Element::context`.
void set_context(Element& element, const Context& context);

}  // namespace braid::coresight
