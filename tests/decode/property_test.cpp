#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "coresight/samples.hpp"

namespace braid::coresight::samples {
namespace {

template <class Integer>
Integer any_below(Integer low, Integer high) {
    return *rc::gen::resize(100, rc::gen::inRange(low, high));
}

/// A mixed capture with up to 30 bytes overwritten, read with any framing.
Capture damaged_capture() {
    Capture capture = random_capture(900, *rc::gen::arbitrary<unsigned>());
    for (int count = any_below(0, 30); count > 0; --count) {
        capture.bytes[any_below<std::size_t>(0, capture.bytes.size())] = any_below(0, 256);
    }
    capture.layout.framing =
        *rc::gen::element(Framing::aligned, Framing::aligned, Framing::tpiu, Framing::dstream, Framing::swo);
    capture.bytes.insert(capture.bytes.begin(), {0xff, 0xff, 0xff, 0x7f});
    return capture;
}

std::vector<std::size_t> any_pieces() {
    return {any_below<std::size_t>(1, 20), any_below<std::size_t>(1, 300), any_below<std::size_t>(1, 5)};
}

TEST(DecodeProperties, SplitsAndThreadsChangeNothingEvenWithDamage) {
    EXPECT_TRUE(rc::check([] {
        const Capture capture = damaged_capture();
        const Layout& layout = capture.layout;
        const std::vector<Element> whole = decode<Element>(layout, capture.bytes);
        const bool pieces_agree = decode<Element>(layout, capture.bytes, any_pieces()) == whole;
        const bool packets_agree =
            decode<Packet>(layout, capture.bytes, any_pieces()) == decode<Packet>(layout, capture.bytes);
        const bool threads_agree =
            decode_with_threads(layout, capture.bytes, any_below(1U, 7U), any_below<std::size_t>(100, 4000),
                                any_below<std::size_t>(1, 5000)) == whole;
        RC_ASSERT(pieces_agree);
        RC_ASSERT(packets_agree);
        RC_ASSERT(threads_agree);
    }));
}

TEST(DecodeProperties, NoiseCostsOnlyTheDataUpToTheNextSynchronisation) {
    EXPECT_TRUE(rc::check([] {
        std::mt19937 random(*rc::gen::arbitrary<unsigned>());
        for (const Protocol protocol :
             {Protocol::etm3, Protocol::ptm, Protocol::etm4, Protocol::ete, Protocol::stm, Protocol::itm}) {
            const Layout layout = {Framing::none, {{config(protocol), 1, &programs()}}};
            const Data sound = random_trace(layout.sources[0].config, 600, random);
            Data damaged(sound.begin(), sound.begin() + 60);
            std::generate_n(std::back_inserter(damaged), random() % 300, std::ref(random));
            // The first synchronisation after noise may be taken for part of a packet.
            damaged.insert(damaged.end(), sound.begin(), sound.end());
            damaged.insert(damaged.end(), sound.begin(), sound.end());
            const auto count_after = [&](const Data& bytes, std::size_t start) {
                return std::ranges::count_if(decode<Packet>(layout, bytes),
                                             [&](auto& packet) { return packet.offset >= start; });
            };
            RC_ASSERT(count_after(damaged, damaged.size() - sound.size() + 20) == count_after(sound, 20));
            RC_ASSERT(decode<Element>(layout, damaged).back().offset == damaged.size());
        }
    }));
}

}  // namespace
}  // namespace braid::coresight::samples
