#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "coresight/etm4/parser.hpp"
#include "coresight/follower/outcomes.hpp"
#include "coresight/optimizer.hpp"

namespace braid::coresight::etm4 {

/// Atom packets that follow each other, and the target address after them. Either may be missing.
struct Row {
    std::uint64_t target() const { return address & ~std::uint64_t{1}; }
    Isa isa(Isa wide_isa) const { return address & 1 ? Isa::t32 : wide_isa; }

    std::uint64_t address;  ///< As in `AddressHistory`
    std::uint16_t first_mark;
    std::uint16_t marks_end;
    bool has_address;
};

/// By header: the first eight marks of an atom packet that starts a stretch, and how many it has in all.
struct AtomMarks {
    constexpr AtomMarks() {
        for (unsigned index = 0; index < atom_packets.size(); ++index) {
            counts[first_atom_header + index] = atom_packets[index].count;
            std::array<std::uint8_t, 8> marks{};
            for (unsigned atom = 0; atom < marks.size(); ++atom) {
                marks[atom] = 2 | (atom_packets[index].outcomes >> atom & 1);
            }
            words[first_atom_header + index] = std::bit_cast<std::uint64_t>(marks);
        }
    }

    std::array<std::uint64_t, 256> words{};
    std::array<std::size_t, 256> counts{};
};

inline constexpr AtomMarks atom_marks;

/// A stretch of trace that holds only atoms and target addresses. Reading all of it before following any
/// lets the blocks that it leads to be fetched early.
class Rows {
public:
    static bool can_start_with(unsigned header) { return header >= first_atom_header || header >> 4 == 9; }

    /// Takes whole packets from the start of `bytes`, and returns their size. Calls `prefetch(address)`.
    template <class Prefetch>
    [[gnu::always_inline]] std::uint32_t read(Bytes bytes, AddressHistory& history, Prefetch prefetch) {
        // Zeros after the copy end every row, so nothing below need look for the end.
        std::array<std::uint8_t, longest + 16> copy;
        std::size_t size = std::min(bytes.size(), longest);
        BRAID_HIDE_FROM_OPTIMIZER(size);  // Given a bound, GCC copies with a slow string instruction
        std::memcpy(copy.data(), bytes.data(), size);
        std::memset(&copy[size], 0, 16);

        AddressHistory recent = history;
        Row* row = rows_.data();
        std::size_t index = 0;
        std::size_t filled = 0;
        std::size_t address_bytes = 0;
        for (;;) {
            const std::size_t first = index;
            const auto first_mark = static_cast<std::uint16_t>(filled);
            const std::size_t most = filled + 128;  // A row's ranges must fit a batch
            do {
                if (atom_marks.counts[copy[index]] > 8) [[unlikely]] {
                    filled = spread_long(copy[index], index, filled);
                    ++index;
                } else {
                    index = spread_short(copy.data(), index, filled);
                }
            } while (copy[index] >= first_atom_header && filled < most);

            const std::size_t form = copy[index] - std::size_t{0x90};
            const auto payload = load<std::uint64_t>(&copy[index + 1]);
            const AddressLayout& layout = address_layouts[form % 16][payload >> 7 & 1];
            // A reserved form has no size, and so counts as cut short.
            if (form >= 16 || layout.size - 1 >= size - index) [[unlikely]] {
                if (index == first) break;
                *row++ = {0, first_mark, static_cast<std::uint16_t>(filled), false};
                if (copy[index] < first_atom_header) break;
                continue;
            }
            const std::uint64_t latest = layout.read(payload, recent[layout.age]);
            recent = {latest, recent[0], recent[1]};
            index += layout.size;
            address_bytes += layout.size - 1;
            *row = {latest, first_mark, static_cast<std::uint16_t>(filled), true};
            prefetch(row++->target());
        }
        history = recent;
        end_ = row;
        packets_ = index - address_bytes;
        return static_cast<std::uint32_t>(index);
    }

    const Row* begin() const { return rows_.data(); }
    const Row* end() const { return end_; }
    MarkedOutcomes outcomes(const Row& row, MarkPlaces places) const {
        return {&marks_[row.first_mark], &marks_[row.marks_end], places};
    }
    std::size_t packets() const { return packets_; }

private:
    static constexpr std::size_t longest = MarkPlaces::longest_stretch;

    /// Marks up to six packets of at most eight atoms, with no branch on how many there are. Returns the
    /// index after them.
    [[gnu::always_inline]] std::size_t spread_short(const std::uint8_t* bytes, std::size_t index,
                                                    std::size_t& filled) {
        constexpr std::uint64_t each = 0x0101010101010101;
        const std::uint64_t six = load<std::uint64_t>(bytes + index) & 0xffffffffffff;
        // An atom header has bits 7 and 6 set, and a long one has 5 to 20 in bits 4:0.
        const std::uint64_t others = ~(six & six << 1 & (six - 5 * each) << 3) & 0x80 * each;
        std::uint64_t headers = six & (others ^ (others - 1)) >> 8;
        std::uint64_t place = 2 * index * each;
#pragma GCC unroll 6
        for (unsigned packet = 0; packet < 6; ++packet, headers >>= 8, place += 2 * each) {
            const std::uint64_t word = atom_marks.words[headers & 0xff] + place;
            std::memcpy(&marks_[filled], &word, sizeof word);
            filled += atom_marks.counts[headers & 0xff];
        }
        return index + static_cast<unsigned>(std::countr_zero(others)) / 8;
    }

    /// All its atoms but the last are taken.
    std::size_t spread_long(unsigned header, std::size_t index, std::size_t filled) {
        const auto [outcomes, count] = atom_packets[header - first_atom_header];
        std::memset(&marks_[filled], static_cast<int>(2 * index + 3), 24);
        marks_[filled + count - 1] = static_cast<std::uint8_t>(2 * index + 2 + (outcomes >> (count - 1)));
        return filled + count;
    }

    std::array<Row, longest> rows_;
    std::array<std::uint8_t, 24 * longest + 32> marks_;
    const Row* end_;
    std::size_t packets_;
};

}  // namespace braid::coresight::etm4
