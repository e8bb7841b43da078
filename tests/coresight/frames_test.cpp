#include <gtest/gtest.h>

#include <map>

#include "coresight/frames/kernel.hpp"
#include "coresight/samples.hpp"

namespace braid::coresight::samples {
namespace {

using Streams = std::map<int, Data>;

Streams unpack(Framing framing, const Data& capture, std::size_t piece = SIZE_MAX) {
    Streams streams;
    FrameUnpacker unpacker(framing, [&](std::span<const Run> runs) {
        for (const Run& run : runs) {
            streams[run.source].insert(streams[run.source].end(), run.bytes, run.bytes + run.size);
        }
    });
    for (std::span<const std::uint8_t> rest = capture; !rest.empty();
         rest = rest.subspan(std::min(piece, rest.size()))) {
        unpacker.push(rest.first(std::min(piece, rest.size())));
    }
    unpacker.finish();
    return streams;
}

/// Random bytes from three sources, and their frames.
struct Mixture {
    Mixture() {
        std::mt19937 random(1);
        std::vector<Piece> pieces;
        while (pieces.size() < 600) {
            Piece& piece = pieces.emplace_back(
                Piece{static_cast<std::uint8_t>(1 + random() % 3), Data(1 + random() % 30)});
            for (std::uint8_t& byte : piece.bytes) {
                byte = static_cast<std::uint8_t>(random());
                streams[piece.source].push_back(byte);
            }
        }
        frames = frame(pieces);
    }

    /// With a full sync before every third frame, and half syncs here and there.
    Data on_port() const {
        Data port = hex("12 34 56");
        for (std::size_t place = 0; place < frames.size(); ++place) {
            if (place % 48 == 0) port.insert(port.end(), {0xff, 0xff, 0xff, 0x7f});
            if (place % 70 == 0) port.insert(port.end(), {0xff, 0x7f});
            port.push_back(frames[place]);
        }
        return port;
    }

    void expect_from(Framing framing, const Data& capture) const {
        for (const std::size_t piece : {SIZE_MAX, std::size_t{1}, std::size_t{23}}) {
            EXPECT_TRUE(unpack(framing, capture, piece) == streams) << "in pieces of " << piece;
        }
    }

    Streams streams;
    Data frames;
};

TEST(Frames, FollowIdsAndAuxiliaryBits) {
    // Immediate and delayed changes, a data bit in the last byte, padding, a trigger, and a change at the
    // end.
    const Data frames = hex(
        "21 a1 a2 a3 23 a4 b0 b1 01 00 fb 00 21 a5 a6 8c  a8 a9 00 00 00 00 00 00 00 00 00 00 01 00 23 00");
    const Streams expected = {{0x10, hex("a1 a2 a3 a4 a5 a7 a8 a9 00 00 00 00 00 00 00 00 00 00")},
                              {0x11, hex("b1 b1")}};
    EXPECT_EQ(unpack(Framing::aligned, frames), expected);
}

TEST(Frames, VectorKernelEqualsScalarTwin) {
    constexpr std::size_t count = 20'000;
    std::mt19937 random(2);
    Data frames(count * frame_size);
    for (std::size_t place = 0; place < frames.size(); ++place) {
        frames[place] = random() & (place % 2 == 0 && place % 48 < 16 ? 0xfe : 0xff);
    }
    std::pair<Data, std::vector<MarkedFrame>> results[2];
    for (auto& [bytes, marked] : results) {
        bytes.resize(count * frame_payload + 1);
        marked.resize(count);
        const auto restore = &bytes == &results[0].first ? restore_frames : restore_frames_scalar;
        marked.resize(restore(frames.data(), count, bytes.data(), marked.data()));
        bytes.pop_back();
    }
    EXPECT_GT(results[0].second.size(), count / 2);
    EXPECT_TRUE(results[0] == results[1]);
}

TEST(Frames, Aligned) {
    const Mixture mixture;
    mixture.expect_from(Framing::aligned, mixture.frames);
}

TEST(Frames, PortWithSyncs) {
    const Mixture mixture;
    mixture.expect_from(Framing::tpiu, mixture.on_port());
}

TEST(Frames, PortRealignsAtAFullSync) {
    const Data one = frame({{1, hex("01 02 03")}});
    Data port = hex("ff ff ff 7f 05 aa bb ff ff ff 7f");
    port.insert(port.end(), one.begin(), one.end());
    EXPECT_EQ(unpack(Framing::tpiu, port), (Streams{{1, hex("01 02 03")}}));
}

TEST(Frames, Dstream) {
    const Mixture mixture;
    Data capture;
    for (const std::uint8_t byte : mixture.on_port()) {
        capture.push_back(byte);
        if (capture.size() % 512 == 504) capture.insert(capture.end(), {0, 0, 0, 0, 0x7e, 0x10, 0xfd, 0x0f});
    }
    mixture.expect_from(Framing::dstream, capture);
}

TEST(Frames, SwoFindsBoundariesAtTheStartAndAfterASlip) {
    const Data message = hex("17 06 02 00 08");
    const Data one = frame({{1, message}});
    for (std::size_t lead = 0; lead < frame_size; ++lead) {
        Data capture(one.end() - lead, one.end());
        Data expected;
        for (int index = 0; index < 200; ++index) {
            if (index == 100) capture.push_back(0xff);
            capture.insert(capture.end(), one.begin(), one.end());
            expected.insert(expected.end(), message.begin(), message.end());
        }
        EXPECT_TRUE(unpack(Framing::swo, capture) == (Streams{{1, expected}})) << lead;
        EXPECT_TRUE(unpack(Framing::swo, capture, 1) == (Streams{{1, expected}})) << lead;
    }
}

TEST(Frames, SwoNoticesASlipThatInventsNoId) {
    const Data message = hex("17 07 02 01 08");
    const Data one = frame({{1, message}});
    for (const std::size_t slip : {2, 4, 6}) {
        Data capture;
        Data expected;
        for (int index = 0; index < 200; ++index) {
            if (index == 100) capture.resize(capture.size() + slip);
            capture.insert(capture.end(), one.begin(), one.end());
            expected.insert(expected.end(), message.begin(), message.end());
        }
        EXPECT_TRUE(unpack(Framing::swo, capture) == (Streams{{1, expected}})) << slip;
        EXPECT_TRUE(unpack(Framing::swo, capture, 1) == (Streams{{1, expected}})) << slip;
    }
}

TEST(Frames, OffsetsPointAtTheBytes) {
    Data bytes(5000);
    for (std::size_t index = 0; index < bytes.size(); ++index) {
        bytes[index] = static_cast<std::uint8_t>(index * 2);
    }
    const Data frames = frame({{1, bytes}});
    std::size_t checked = 0;
    FrameUnpacker(Framing::aligned, [&](std::span<const coresight::Run> runs) {
        for (const coresight::Run& run : runs) {
            for (std::uint32_t index = 0; index + 1 < run.size; ++index) {
                checked += frames[run.offset(index)] == run.bytes[index];
            }
        }
    }).push(frames);
    EXPECT_GE(checked, bytes.size() - 3);
}

}  // namespace
}  // namespace braid::coresight::samples
