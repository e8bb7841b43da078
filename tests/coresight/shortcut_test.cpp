#include <gtest/gtest.h>

#include <cstring>

#include "coresight/samples.hpp"

// Each quick way through a decoder against the plain way, which other tests check against the architecture.

namespace braid::coresight::samples {
namespace {

/// Of a branch to `address` in ETMv3 or PTM, with all five bytes.
void append_branch(Data& trace, std::uint32_t address, Isa isa) {
    const std::uint32_t bits = address >> (isa == Isa::t32 ? 1 : 2);
    for (const std::uint32_t byte : {bits << 1 | 0x81, bits >> 6 | 0x80, bits >> 13 | 0x80, bits >> 20 | 0x80,
                                     bits >> 27 | (isa == Isa::t32 ? 0x10 : 0x08)}) {
        trace.push_back(static_cast<std::uint8_t>(byte));
    }
}

void append_word(Data& code, std::uint32_t word) {
    for (unsigned shift = 0; shift < 32; shift += 8) {
        code.push_back(static_cast<std::uint8_t>(word >> shift));
    }
}

/// Branch addresses of every length, a tenth of them with whatever their last byte happens to say.
Data random_branches(const Config& config, std::mt19937& random) {
    const bool is_ptm = config.protocol == Protocol::ptm;
    const std::string cycles = is_ptm && config.etmcr & 0x1000 ? "04 " : "";
    // After damage, nothing may be followed before the I-sync.
    const Data start = hex(short_sync + "81 a0 80 80 10 " + cycles + "84 " +
                           (is_ptm ? "08 01 20 00 00 21 " + cycles : "08 21 01 20 00 00"));
    Data trace;
    for (unsigned packet = 0; packet < 4000; ++packet) {
        if (packet % 8 == 0) trace.insert(trace.end(), start.begin(), start.end());
        const std::size_t first = trace.size();
        const unsigned size = 1 + random() % 5;
        for (unsigned index = 1; index < size; ++index) {
            trace.push_back(static_cast<std::uint8_t>(random() | 0x80));
        }
        const auto plain = size == 5 ? 8 + random() % 24 : random() % 64;
        trace.push_back(static_cast<std::uint8_t>(random() % 10 == 0 ? random() : plain));
        trace[first] |= 1;
        if (!cycles.empty()) trace.push_back(0x0c);
        trace.push_back(0x84);
    }
    return trace;
}

TEST(Shortcuts, BranchAddressesReadAsTheyDoByteByByte) {
    std::mt19937 random(1);
    for (const Config& each : {config(Protocol::etm3, {{"ETMIDR", 0x410cf250}}),
                               config(Protocol::etm3, {{"ETMIDR", 0x411cf250}, {"ETMCR", 0x1000}}),
                               config(Protocol::ptm), config(Protocol::ptm, {{"ETMCR", 0x1000}})}) {
        // Without code, each address shows as a gap.
        const Layout layout = {Framing::none, {{each, 1, nullptr}}};
        const Data trace = random_branches(each, random);
        const std::vector<Element> elements = decode<Element>(layout, trace, {1});
        EXPECT_GT(std::ranges::count(elements, ElementKind::missing_memory, &Element::kind), 2000);
        EXPECT_TRUE(elements == decode<Element>(layout, trace));
        EXPECT_TRUE(elements == decode<Element>(layout, trace, {8, 9, 13}));

        Decoder decoder(layout, [](std::span<const Element>) {});
        decoder.push(trace);
        EXPECT_EQ(decoder.statistics().sources[1].packets, decode<Packet>(layout, trace).size());
    }
}

/// Serves `code`, which lies at `base`, at most `piece` bytes at a time.
Memory in_pieces(const Data& code, std::uint64_t base, std::size_t piece) {
    Memory memory;
    memory.set_reader([&code, base, piece](std::uint64_t address, std::span<std::uint8_t> buffer,
                                           const Context&, std::uint8_t) {
        if (address - base >= code.size()) return std::size_t{0};
        const auto place = static_cast<std::size_t>(address - base);
        const std::size_t size = std::min({piece, buffer.size(), code.size() - place});
        std::memcpy(buffer.data(), &code[place], size);
        return size;
    });
    return memory;
}

TEST(Shortcuts, Etm3FollowsEveryFirstHalfwordAsItDoesOneInstructionAtATime) {
    constexpr std::uint32_t base = 0x80000000;
    std::mt19937 random(1);
    Data code;
    for (std::uint32_t half = 0; half <= 0xffff; ++half) {
        append_word(code, static_cast<std::uint32_t>(random()) << 16 | half);
    }
    for (std::uint32_t barrier = 0x8f00; barrier <= 0x8fff; ++barrier) {
        append_word(code, barrier << 16 | 0xf3bf);
    }
    Memory whole;
    whole.add(base, code);
    // Too little at a time for the quick walk.
    const Memory piecemeal = in_pieces(code, base, 1);

    for (const Isa isa : {Isa::t32, Isa::a32}) {
        // Not executed or executed, and then one more to show where that led.
        for (const std::uint8_t header : {0x8a, 0x82}) {
            Data trace = hex(short_sync + "08 21 01 20 00 00");
            for (std::uint32_t place = 0; place < code.size(); place += 4) {
                append_branch(trace, base + place, isa);
                trace.push_back(header);
            }
            const Config accurate = config(Protocol::etm3, {{"ETMCR", 0x1000}});
            const std::vector<Element> quick =
                decode<Element>({Framing::none, {{accurate, 1, &whole}}}, trace);
            const std::vector<Element> slow =
                decode<Element>({Framing::none, {{accurate, 1, &piecemeal}}}, trace);
            EXPECT_GT(std::ranges::count(quick, ElementKind::range, &Element::kind), 100'000);
            const auto [left, right] = std::ranges::mismatch(quick, slow);
            ASSERT_TRUE(left == quick.end() && right == slow.end()) << "element " << left - quick.begin();
        }
    }
}

/// Rows of up to 300 P-headers, each after a branch to somewhere in 8 KiB. Some rows repeat one header, which
/// fills them with steps or with idle cycles.
Data random_header_rows(std::uint32_t base, Isa isa, bool cycle_accurate, std::mt19937& random) {
    const auto any_header = [&] {
        const unsigned header = 0x80 | (random() & 0x7e);
        const unsigned one_atom = cycle_accurate && random() % 2 == 0 ? 0x92 | (header & 4) : header & 0x8e;
        return static_cast<std::uint8_t>(header & 2 ? one_atom : header);
    };
    Data trace = hex(short_sync + "08 21 01 20 00 00");
    for (unsigned row = 0; row < 600; ++row) {
        append_branch(trace, base + random() % 2048 * 4, isa);
        const std::uint8_t first = any_header();
        for (auto headers = random() % (row % 3 == 0 ? 300 : 12); headers != 0; --headers) {
            trace.push_back(row % 2 == 0 ? first : any_header());
        }
    }
    return trace;
}

TEST(Shortcuts, Etm3FollowsRowsAsItDoesOneHeaderAndInstructionAtATime) {
    constexpr std::uint32_t base = 0x80000000;
    std::mt19937 random(1);
    Data code;
    while (code.size() < 8192) {
        // In T32: plain wide and narrow ones, BEQ and BL; rarely BX LR and BLX to A32. The last is A32's BNE.
        constexpr std::uint32_t rare[] = {0x47702001, 0xe810f000};
        constexpr std::uint32_t common[] = {0x1000f8d0, 0x20022001, 0xd0022001, 0xf804f000, 0x1a000002};
        append_word(code, random() % 200 == 0 ? rare[random() % 2] : common[random() % 5]);
    }
    Memory whole;
    whole.add(base, code);
    const Memory piecemeal = in_pieces(code, base, 1);
    const Memory buffered = in_pieces(code, base, 256);
    for (const Isa isa : {Isa::t32, Isa::a32}) {
        for (const auto& [options, lists_idle_cycles] :
             {std::pair(0U, false), {0x1000U, false}, {0x1000U, true}}) {
            Config each = config(Protocol::etm3, {{"ETMCR", options}});
            each.lists_idle_cycles = lists_idle_cycles;
            const Data trace = random_header_rows(base, isa, options != 0, random);
            for (const Framing framing : {Framing::none, Framing::aligned}) {
                const Data capture = framing == Framing::none ? trace : frame({{1, trace}});
                const std::vector<Element> slow =
                    decode<Element>({framing, {{each, 1, &piecemeal}}}, capture, {1});
                EXPECT_GT(std::ranges::count(slow, ElementKind::range, &Element::kind), 10'000);
                EXPECT_EQ(std::ranges::count(slow, Reason::bad_packet, &Element::reason), 0);
                EXPECT_TRUE(slow == decode<Element>({framing, {{each, 1, &whole}}}, capture));
                EXPECT_TRUE(slow == decode<Element>({framing, {{each, 1, &buffered}}}, capture));
            }
        }
    }
}

/// Atom packets of every kind, and target addresses of every form, most of which lie in the first 4 KiB. Now
/// and then comes a trace info, a Q packet or a context.
Data random_rows(std::mt19937& random) {
    Data trace = hex(long_sync + "01 00  85 00 02 00 00 00 00 00 00 30");
    constexpr std::pair<std::uint8_t, unsigned> forms[] = {{0x90, 0}, {0x91, 0}, {0x92, 0}, {0x95, 1},
                                                           {0x95, 2}, {0x96, 1}, {0x96, 2}, {0x9a, 4},
                                                           {0x9b, 4}, {0x9d, 8}, {0x9e, 8}};
    for (unsigned row = 0; row < 10'000; ++row) {
        for (auto packets = random() % (row % 100 == 0 ? 300 : 6); packets != 0; --packets) {
            trace.push_back(static_cast<std::uint8_t>(random() | (row % 4 == 0 ? 0xc0 : 0xf8)));
        }
        if (random() % 40 == 0) {
            const Data other = hex(std::array{"01 00 f7", "a0 03", "81 20", "81 30"}[random() % 4]);
            trace.insert(trace.end(), other.begin(), other.end());
        }
        const auto [header, size] = forms[random() % std::size(forms)];
        trace.push_back(header);
        const bool is_far = random() % 50 == 0;
        for (unsigned index = 0; index < size; ++index) {
            const unsigned mask = index == 0 ? (size <= 2 ? 0x7f : 0xff) : is_far ? 0xff : index == 1 ? 7 : 0;
            trace.push_back(static_cast<std::uint8_t>((random() & mask) | (index == 0 && size == 2) << 7));
        }
    }
    // An exception, which confirms all before it.
    const Data end = hex("06 1c 95 00");
    trace.insert(trace.end(), end.begin(), end.end());
    return trace;
}

TEST(Shortcuts, Etm4FollowsRowsAsItDoesOnePacketAtATime) {
    std::mt19937 random(1);
    Data code;
    while (code.size() < 8192) {
        // B.EQ, BL, RET and ERET in A64; BEQ in A32; and two of it in T32.
        constexpr std::uint32_t rare[] = {0x94000002, 0xd65f03c0, 0xd69f03e0};
        constexpr std::uint32_t common[] = {0x54000040, 0x0a000001, 0xd001d002};
        append_word(code, (random() % 40 == 0 ? rare : common)[random() % 3]);
    }
    Memory memory;
    memory.add(0, code);
    for (const auto& [protocol, options] :
         {std::pair(Protocol::etm4, 1U), {Protocol::etm4, 0x1001U}, {Protocol::ete, 1U}}) {
        const Data trace = random_rows(random);
        for (const Framing framing : {Framing::none, Framing::aligned}) {
            const Data capture = framing == Framing::none ? trace : frame({{1, trace}});
            // A unit that may speculate takes no shortcut.
            const auto layout = [&](std::uint32_t depth) {
                return Layout{
                    framing, {{config(protocol, {{"TRCCONFIGR", options}, {"TRCIDR8", depth}}), 1, &memory}}};
            };
            const std::vector<Element> plain = decode<Element>(layout(1), capture);
            EXPECT_GT(std::ranges::count(plain, ElementKind::range, &Element::kind), 30'000);
            for (const std::size_t piece : {SIZE_MAX, std::size_t{131}, std::size_t{7}}) {
                const std::vector<Element> quick = decode<Element>(layout(0), capture, {piece});
                const auto same = std::ranges::mismatch(plain, quick).in1 - plain.begin();
                // Only where the exception is confirmed at once does it come before the end.
                ASSERT_EQ(same, std::ssize(plain) - 1);
                EXPECT_LE(quick.size(), plain.size() + 2);
            }
            Decoder decoder(layout(0), [](std::span<const Element>) {});
            decoder.push(capture);
            EXPECT_EQ(decoder.statistics().sources[1].packets, decode<Packet>(layout(0), capture).size());
        }
    }
}

/// Runs twice through so many A64 branches, each to the next, and returns how often each round read code.
std::array<unsigned, 2> reads_of_two_rounds(std::uint32_t blocks) {
    unsigned reads = 0;
    Memory memory;
    memory.set_reader([&](std::uint64_t, std::span<std::uint8_t> buffer, const Context&, std::uint8_t) {
        ++reads;
        for (std::size_t place = 0; place < buffer.size(); ++place) {
            buffer[place] = static_cast<std::uint8_t>(0x14000001 >> place % 4 * 8);
        }
        return buffer.size();
    });
    std::uint64_t seen = 0;
    std::uint64_t misplaced = 0;
    Decoder decoder({Framing::none, {{config(Protocol::etm4), 1, &memory}}},
                    [&](std::span<const Element> batch) {
                        for (const Element& element : batch) {
                            if (element.kind == ElementKind::range)
                                misplaced += element.start != 0x1000 + 4 * (seen++ % blocks);
                        }
                    });
    std::array<unsigned, 2> rounds{};
    for (unsigned& round : rounds) {
        decoder.push(hex(etm4_start));
        decoder.push(Data(blocks / 24, 0xd4));
        round = std::exchange(reads, 0);
    }
    EXPECT_EQ(seen, 2 * blocks);
    EXPECT_EQ(misplaced, 0U);
    return rounds;
}

TEST(Shortcuts, BlocksAreKeptUpToTheirLimit) {
    // With their table, 480,000 blocks take a little under 64 MiB.
    EXPECT_EQ(reads_of_two_rounds(480'000)[1], 0U);
    const auto [first, second] = reads_of_two_rounds(1'200'000);
    EXPECT_GT(second, first / 2);
}

}  // namespace
}  // namespace braid::coresight::samples
