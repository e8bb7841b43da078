#pragma once

#include <braid/coresight/memory.hpp>

/// What decoders need of the public types, and their users do not.
namespace braid::coresight {

struct MemoryAccess {
    static const Memory::Reader& reader(const Memory& memory);
    /// `context` without the parts that make no difference to what it sees.
    static Context simplify(const Memory& memory, const Context& context);
};

/// The inverse of `Element::context`.
void set_context(Element& element, const Context& context);

}  // namespace braid::coresight
