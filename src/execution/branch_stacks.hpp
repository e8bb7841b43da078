#pragma once

#include "execution/piece_reader.hpp"

namespace braid::execution {

/// A branch that was taken.
struct Branch {
    std::uint64_t from = 0;
    std::uint64_t to = 0;

    bool operator==(const Branch&) const = default;
};

/// Samples that each hold the latest branches, as Intel's LBR and Arm's BRBE give them.
class BranchStacks {
public:
    /// The newest comes first, and no other was taken between them.
    using Visitor = std::function<void(Space&, std::span<const Branch>)>;

    virtual ~BranchStacks() = default;
    /// The spaces last as long as this object.
    virtual void read(Window window, const Visitor& visit) = 0;
};

}  // namespace braid::execution
