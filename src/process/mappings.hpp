#pragma once

#include <memory>

#include "symbols/binaries.hpp"

namespace braid::process {

struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t file_offset = 0;
    symbols::Binary* binary = nullptr;
};

/// Bounds the mappings of all processes together, since copies are how a small trace could ask for any
/// number.
struct MappingBudget {
    /// Told if the limit is reached.
    symbols::Warner warn;
    std::size_t used = 0;
};

/// What one process, or the kernel, has mapped. A copy shares its memory until either changes.
class Mappings {
public:
    explicit Mappings(std::shared_ptr<MappingBudget> budget = std::make_shared<MappingBudget>())
        : budget_(std::move(budget)) {}

    /// Replaces whatever the range held, unless it seems that the program has only moved its code to other
    /// memory. Generated code lies in a layer of its own, since a runtime maps its memory again and again.
    void map(const Mapping& mapping);

    /// Valid until the next change.
    const Mapping* find(std::uint64_t address) const;
    const Mapping* find_generated(std::uint64_t address) const;
    /// Whether `mapping` would put other code where some is.
    bool conflicts(const Mapping& mapping) const;
    /// The same for copies that have not changed.
    const void* identity() const { return table_.get(); }

private:
    struct Table;

    Table& own_table();

    std::shared_ptr<MappingBudget> budget_;
    std::shared_ptr<Table> table_;
};

}  // namespace braid::process
