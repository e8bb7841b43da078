#pragma once

#include <braid/coresight.hpp>

#include <algorithm>
#include <random>
#include <string>

namespace braid::coresight::samples {

using Data = std::vector<std::uint8_t>;

/// Reads pairs of hexadecimal digits, with any spaces between them.
Data hex(std::string_view text);

inline const std::string long_sync = "00 00 00 00 00 00 00 00 00 00 00 80 ";
inline const std::string short_sync = "00 00 00 00 00 80 ";
inline const std::string stm_sync = "ff ff ff ff ff ff ff ff ff ff 0f ";
/// Synchronisation, trace info, and address 0x1000 in non-secure EL0 and AArch64.
inline const std::string etm4_start = long_sync + "01 00  85 00 08 00 00 00 00 00 00 30 ";

/// Three small programs:
///
///     A64  1000 nop    1004 cbz 1010  1008 bl 1020  100c b 1000  1010 blr  1014 wfi  1018 isb  101c eret
///          1020 nop    1024 ret
///     T32  2000 nop    2002 cbz 200a  2004 bl 2010  2008 b 2000  200a blx 3000  200e nop  2010 nop.w  2014
///     bx lr A32  3000 mov    3004 addeq     3008 bx lr
const Memory& programs();
const Data& a64_program();

/// A protocol's typical registers without the return stack, and then `registers`.
Config config(Protocol protocol, std::initializer_list<std::pair<const char*, std::uint32_t>> registers = {});

/// Pushes `capture` in pieces of the given sizes, over and over; whole if there are none.
template <class Item>
std::vector<Item> decode(const Layout& layout, const Data& capture,
                         const std::vector<std::size_t>& pieces = {}) {
    std::vector<Item> items;
    BasicDecoder<Item> decoder(
        layout, [&](std::span<const Item> batch) { items.insert(items.end(), batch.begin(), batch.end()); });
    for (std::size_t done = 0, index = 0; done < capture.size(); ++index) {
        const std::size_t size =
            std::min(capture.size() - done, pieces.empty() ? SIZE_MAX : pieces[index % pieces.size()]);
        // A copy, so that a sanitizer sees any read past the piece.
        decoder.push(Data(capture.begin() + done, capture.begin() + done + size));
        done += size;
    }
    decoder.finish();
    return items;
}

/// Decodes on `threads` threads, half of them at once, whose consumers ask for a commit after `most_held`
/// elements.
std::vector<Element> decode_with_threads(const Layout& layout, const Data& capture, unsigned threads,
                                         std::size_t chunk_size, std::size_t most_held);

/// Short notations, separated by commas, without the start and end that every decode has.
std::string show(const std::vector<Element>& elements);
std::string show(const std::vector<Packet>& packets);

struct Piece {
    std::uint8_t source;
    Data bytes;
};

/// What a formatter makes of `pieces`, padded to whole frames.
Data frame(const std::vector<Piece>& pieces);

/// About `size` bytes of well-formed packets that wander through `programs`.
Data random_trace(const Config& config, std::size_t size, std::mt19937& random);

struct Capture {
    Layout layout;
    Data bytes;
};

/// Interleaved sources of every protocol, with and without speculation, cycle counts and return stacks.
Capture random_capture(std::size_t size_of_each, unsigned seed);

}  // namespace braid::coresight::samples
