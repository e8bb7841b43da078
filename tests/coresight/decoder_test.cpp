#include <gtest/gtest.h>

#include <fstream>

#include "coresight/samples.hpp"

namespace braid::coresight::samples {
namespace {

std::string etm4_flow(const Memory& memory, const std::string& bytes) {
    return show(
        decode<Element>({Framing::none, {{config(Protocol::etm4), 1, &memory}}}, hex(etm4_start + bytes)));
}

const Data return_instruction = hex("c0035fd6");

TEST(Memory, IsSeenPerSpaceAndContext) {
    Memory memory;
    memory.add(0x1000, return_instruction, {.spaces = Space::secure});
    memory.add(0x1000, std::span(a64_program()).subspan(0x20), {.context_id = 7});
    memory.add(0x1000, std::span(a64_program()).subspan(0x14), {.vmid = 3});
    memory.add(0x1000, a64_program());
    EXPECT_EQ(etm4_flow(memory, "f6  81 10 90 f6  81 b0 07 00 00 00 90 f7  81 f0 03 08 00 00 00 90 f7"),
              "context N EL0, 1000-1008 N, context S EL0, 1000-1004 N, context N EL0 id=7, 1000-1008 E, "
              "context N EL0 vmid=3 id=8, 1000-1008 E");
}

TEST(Memory, JoinsPiecesAndLetsTheFirstWin) {
    Memory memory;
    memory.add(0x1004, std::span(return_instruction).first(1));
    memory.add(0x1005, std::span(return_instruction).subspan(1));
    memory.add(0x1000, a64_program());
    EXPECT_EQ(etm4_flow(memory, "db"), "context N EL0, 1000-1008 E");
}

TEST(Memory, APieceWinsOverWhatTheReaderGaveBeforeIt) {
    Memory memory;
    memory.add(0x1004, return_instruction);
    memory.set_reader([](std::uint64_t, std::span<std::uint8_t> buffer, const Context&, std::uint8_t) {
        std::ranges::fill(buffer, 0x11);
        return buffer.size();
    });
    EXPECT_EQ(etm4_flow(memory, "f7"), "context N EL0, 1000-1008 E");
}

TEST(Memory, LoadsFiles) {
    const std::string path = testing::TempDir() + "braid-dump-" + std::to_string(std::random_device()());
    std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(a64_program().data()), 0x28);
    Memory memory;
    memory.add_file(0x1000, path, {}, 0x20, 4);
    std::remove(path.c_str());
    EXPECT_EQ(etm4_flow(memory, "f7"), "context N EL0, 1000-1004 E, missing_memory 1004 (no image)");
    EXPECT_THROW(memory.add_file(0, path), Error);
}

TEST(Memory, ReaderRunsAfterItsContextAndAgainWhenForgotten) {
    std::string log;
    Memory memory;
    memory.set_reader(
        [&](std::uint64_t, std::span<std::uint8_t> buffer, const Context& context, std::uint8_t source) {
            log += "read" + std::to_string(source) + std::to_string(context.exception_level) + " ";
            std::ranges::copy(return_instruction, buffer.begin());
            return return_instruction.size();
        });
    Decoder decoder({Framing::none, {{config(Protocol::etm4), 5, &memory}}},
                    [&](std::span<const Element> batch) {
                        if (batch.back().kind == ElementKind::context) log += "context ";
                    });
    decoder.push(hex(etm4_start + "f7 90 f7 81 31 90 f7"));
    decoder.forget_code();
    decoder.push(hex("90 f7"));
    EXPECT_EQ(log, "context read50 context read51 read51 ");
}

TEST(Decoder, StopsWalkingThroughZerosAndJunk) {
    const Data zeros(4 << 20, 0);
    const Data junk(4 << 20, 0x11);
    Memory memory;
    memory.add(0x1000, zeros);
    memory.add(0x800000, junk);
    EXPECT_EQ(etm4_flow(memory, "db 9a 00 00 80 00 db"),
              "context N EL0, problem 1000 (the image holds only), problem 800000 (the image does not l)");
}

TEST(Decoder, CountsT32ZerosAlikeWhereverMemoryIsCut) {
    for (const auto& [zeros, expected] :
         {std::pair(255U, "2000-2200 E"), {256U, "problem 2000 (the image holds only)"}}) {
        Data code(2 * zeros);
        const Data returns = hex("70 47 70 47 70 47 70 47");
        code.insert(code.end(), returns.begin(), returns.end());
        for (const std::size_t cut : {0, 508, 510, 511, 512, 514}) {
            Memory memory;
            memory.add(0x2000, std::span(code).first(cut));
            memory.add(0x2000 + cut, std::span(code).subspan(cut));
            const Layout layout = {Framing::none, {{config(Protocol::ptm), 1, &memory}}};
            EXPECT_EQ(show(decode<Element>(layout, hex(short_sync + "08 01 20 00 00 21 84"))),
                      std::string("trace_on, context S, ") + expected)
                << cut;
        }
    }
}

TEST(Decoder, RangesSayWhatEndedThem) {
    const auto elements =
        decode<Element>({Framing::none, {{config(Protocol::etm4), 9, &programs()}}}, hex(etm4_start + "fe"));
    const Element expected[] = {{0x1000,
                                 0x1008,
                                 2,
                                 0,
                                 ElementKind::range,
                                 9,
                                 Isa::a64,
                                 InstructionType::branch,
                                 4,
                                 {},
                                 Element::conditional,
                                 24},
                                {0x1008,
                                 0x100c,
                                 1,
                                 0,
                                 ElementKind::range,
                                 9,
                                 Isa::a64,
                                 InstructionType::call,
                                 4,
                                 {},
                                 Element::taken,
                                 24},
                                {0x1020,
                                 0x1028,
                                 2,
                                 0,
                                 ElementKind::range,
                                 9,
                                 Isa::a64,
                                 InstructionType::function_return,
                                 4,
                                 {},
                                 Element::taken,
                                 24}};
    EXPECT_TRUE(std::ranges::equal(std::span(elements).subspan(2, 3), expected));
}

TEST(Decoder, StartsAfreshAtABarrierOrReset) {
    const Layout layout = {Framing::aligned, {{config(Protocol::etm4), std::nullopt, &programs()}}};
    const Data before = frame({{1, hex(etm4_start + "f6 9a 00")}});
    const Data after = frame({{1, hex("f7 " + etm4_start + "f7")}});
    const std::string expected =
        "context N EL0, 1000-1008 N, no_sync (break in the capture), context N EL0, 1000-1008 E";

    Data capture = before;
    for (const Data& part : {hex("ffffff7f ffffff7f ffffff7f ffffff7f"), after}) {
        capture.insert(capture.end(), part.begin(), part.end());
    }
    EXPECT_EQ(show(decode<Element>(layout, capture)), expected);
    EXPECT_EQ(show(decode<Element>(layout, capture, {3})), expected);

    std::vector<Element> elements;
    Decoder decoder(layout, [&](auto batch) { elements.insert(elements.end(), batch.begin(), batch.end()); });
    decoder.push(before);
    decoder.reset();
    decoder.push(after);
    EXPECT_EQ(show(elements), expected);
    EXPECT_EQ(decoder.statistics().sources[1].bytes, 53U);
    EXPECT_EQ(decoder.statistics().sources[1].packets, 8U);
    EXPECT_EQ(decoder.statistics().sources[1].unsynchronised_bytes, 1U);
}

TEST(Decoder, RefusesByName) {
    const auto refusal = [](const Layout& layout) -> std::string {
        try {
            const Decoder decoder(layout, {});
        } catch (const Error& error) {
            return error.what();
        }
        return "";
    };
    const auto one = [](Config config) { return Layout{Framing::none, {{config}}}; };
    EXPECT_TRUE(refusal(one(config(Protocol::etm3, {{"ETMCR", 0xc}}))).starts_with("data trace"));
    EXPECT_TRUE(refusal(one(config(Protocol::etm4, {{"TRCCONFIGR", 0x10001}}))).starts_with("data trace"));
    EXPECT_TRUE(
        refusal(one(config(Protocol::etm4, {{"TRCCONFIGR", 0x101}}))).starts_with("conditional non-branch"));
    EXPECT_EQ(refusal({Framing::aligned, {{{}, 1}, {{}, 1}}}), "two sources have trace ID 1");
    EXPECT_NE(refusal({Framing::none}), "");
}

TEST(Decoder, PiecesAndThreadsChangeNothing) {
    const auto [layout, bytes] = random_capture(12'000, 1);
    const std::vector<Element> whole = decode<Element>(layout, bytes);
    for (const Source& source : layout.sources) {
        const ElementKind kind =
            source.config.protocol >= Protocol::stm ? ElementKind::message : ElementKind::range;
        EXPECT_GT(std::ranges::count_if(
                      whole, [&](auto& each) { return each.source == source.id && each.kind == kind; }),
                  500)
            << int{*source.id};
    }
    EXPECT_TRUE(decode<Element>(layout, bytes, {1, 50, 7}) == whole);
    EXPECT_TRUE(decode_with_threads(layout, bytes, 4, 9000, SIZE_MAX) == whole);
    EXPECT_TRUE(decode_with_threads(layout, bytes, 3, 777, 100) == whole);
}

TEST(Decoder, AFailingConsumerEndsAParallelDecode) {
    struct Failing final : Consumer {
        bool take(std::span<const Element> /*batch*/) override { return true; }
        void commit() override {
            if (++commits == 2) throw Error("disk full");
        }
        void discard() override {}
        int commits = 0;
    } first, second;
    const auto [layout, bytes] = random_capture(2000, 2);
    Consumer* const consumers[] = {&first, &second};
    EXPECT_THROW(decode_in_parallel(layout, bytes, consumers, {500}), Error);
}

}  // namespace
}  // namespace braid::coresight::samples
