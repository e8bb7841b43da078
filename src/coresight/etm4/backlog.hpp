#pragma once

#include "coresight/etm4/addresses.hpp"
#include "coresight/etm4/parser.hpp"
#include "coresight/follower/outcomes.hpp"
#include "coresight/follower/path.hpp"

namespace braid::coresight::etm4 {

/// Reads atoms and target addresses for a consumer of paths. Frames cut a source into short runs, so it holds
/// back the atoms that do not fill a path yet, and the start of an address.
class Backlog {
public:
    /// Returns the index of the first other packet. It calls `follow(outcomes, least)`, which must leave
    /// fewer than `least` of them, and `go_to(address)` with an address as in AddressHistory.
    [[gnu::always_inline]] std::uint32_t read(const Run& run, std::uint32_t index, AddressHistory& history,
                                              const auto& follow, const auto& go_to) {
        const auto take_address = [&](const std::uint8_t* packet, std::size_t available) -> std::uint32_t {
            std::uint64_t payload = 0;
            if (available > sizeof payload) [[likely]] {
                payload = load<std::uint64_t>(packet + 1);
            } else {
                for (std::size_t byte = available; --byte != 0;) {
                    payload = payload << 8 | packet[byte];
                }
            }
            const AddressLayout& layout = address_layouts[packet[0] % 16][payload >> 7 & 1];
            if (layout.size > available) return 0;
            history = {layout.read(payload, history[layout.age]), history[0], history[1]};
            follow(outcomes_, 1);
            go_to(history[0]);
            return layout.size;
        };
        outcomes_.packet_offset = run.offset(index);
        while (index < run.size) {
            const std::uint32_t left = run.size - index;
            if (held_ == 0) {
                const unsigned header = run.bytes[index];
                if (header >= first_atom_header) {
                    const auto [bits, count] = atom_packets[header - first_atom_header];
                    outcomes_.bits |= std::uint64_t{bits} << outcomes_.count;
                    outcomes_.count += count;
                    if (outcomes_.count >= Path::longest) follow(outcomes_, Path::longest);
                    ++index;
                    continue;
                }
                if (header >> 4 != 9 || address_layouts[header % 16][0].size == 0) break;
                if (left >= longest_address) {
                    index += take_address(run.bytes + index, left);
                    continue;
                }
            }
            const std::uint32_t added = std::min(left, longest_address - held_);
            for (std::uint32_t byte = 0; byte < added; ++byte) {
                address_[held_ + byte] = run.bytes[index + byte];
            }
            const std::uint32_t size = take_address(address_.data(), held_ + added);
            index += size == 0 ? added : size - held_;
            held_ = size == 0 ? held_ + added : 0;
        }
        return index;
    }

    PacketOutcomes& outcomes() { return outcomes_; }

    /// Chunks of a parallel decode are compared only where no paths are asked for, and so it is empty.
    bool operator==(const Backlog& /*other*/) const { return true; }

private:
    static constexpr std::uint32_t longest_address = 9;

    PacketOutcomes outcomes_{};
    std::uint32_t held_ = 0;
    std::array<std::uint8_t, longest_address> address_{};
};

}  // namespace braid::coresight::etm4
