#pragma once

#include "execution/code_map.hpp"

namespace braid::execution {

/// An address, and the function that it is in.
struct Spot {
    std::uint64_t address = UINT64_MAX;
    const Space* space = nullptr;
    const Function* function = nullptr;
    Module* module = nullptr;
    std::uint64_t bias = 0;
    bool has_code = false;
    mutable const Function* called_here = nullptr;

    bool is_entry() const {
        return address - bias == function->start && function->home == function && !function->is_vague;
    }
    /// See Module::function_called_at.
    const Function* called() const {
        if (!called_here) {
            const auto lock = space->code_map().lock();
            called_here = &module->function_called_at(address - bias);
        }
        return called_here;
    }

    bool is_missing() const { return !has_code && function->is_vague; }
};

/// Remembers recent ones, since nearly every branch asks.
class Spots {
public:
    /// The reference lasts until the next call.
    const Spot& locate(Space& space, std::uint64_t address) {
        Spot& spot = spots_[address * 0x9e3779b97f4a7c15 >> (64 - index_bits)];
        if (spot.address != address || spot.space != &space) [[unlikely]] {
            find(spot, space, address);
        }
        return spot;
    }

private:
    [[gnu::noinline]] static void find(Spot& spot, Space& space, std::uint64_t address) {
        const auto lock = space.code_map().lock();
        const Region region = space.region_at(address);
        spot = {address,       &space,      &region.module->function_at(address - region.bias),
                region.module, region.bias, !region.code.empty()};
    }

    static constexpr unsigned index_bits = 14;

    std::vector<Spot> spots_{std::size_t{1} << index_bits};
};

}  // namespace braid::execution
