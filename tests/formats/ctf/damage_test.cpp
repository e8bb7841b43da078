#include <gtest/gtest.h>

#include "support/ctf_sample.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

/// Two packets of 82 bytes, each with three events of 14, whose values count from 1.
class CtfDamage : public testing::Test {
protected:
    CtfDamage() {
        sample.declare("tick", "u32 n;");
        for (std::uint64_t first = 1; first < 6; first += 3) {
            stream += sample.packet(first * 100, tick(first) + tick(first + 1) + tick(first + 2));
        }
    }

    std::string tick(std::uint64_t n) const { return sample.event(0, n * 100, sample.number(n, 4)); }

    void expect_reading(const std::string& values, const std::string& warning) {
        sample.write(folder.path(), {stream});
        const Outcome outcome = run_braid({"print", folder.path()});
        std::string found;
        for (const std::string& line : split_lines(outcome.output)) {
            found += line.substr(line.find("n=") + 2);
        }
        EXPECT_EQ(found, values);
        EXPECT_EQ(outcome.status, 0);
        EXPECT_NE(outcome.errors.find(folder / warning), std::string::npos) << outcome.errors;
        EXPECT_EQ(split_lines(outcome.errors).size(), 1U) << outcome.errors;
        EXPECT_EQ(run_braid({"print", "--strict", folder.path()}).status, 1);
    }

    TemporaryFolder folder;
    CtfSample sample;
    std::string stream;
};

TEST_F(CtfDamage, FileCutInAnEvent) {
    stream.resize(155);
    expect_reading("12345", "stream-0, offset 155: the file ends inside a packet");
}

TEST_F(CtfDamage, FileCutInAPacketHeader) {
    stream.resize(90);
    expect_reading("123", "stream-0, offset 82: the file ends inside a packet's header");
}

TEST_F(CtfDamage, ZerosAfterTheLastPacket) {
    stream.append(4096, '\0');
    sample.write(folder.path(), {stream});
    const Outcome dump = run_braid({"print", "--strict", folder.path()});
    EXPECT_EQ(dump.status, 0) << dump.errors;
    EXPECT_EQ(split_lines(dump.output).size(), 6U);

    // LTTng writes whole packets to a file, so there the zeros have replaced some.
    write_file(folder / "metadata",
               read_file(folder / "metadata") + R"(env { tracer_name = "lttng-ust"; };)");
    EXPECT_NE(run_braid({"print", folder.path()}).errors.find("offset 164: the last 4096 bytes are zeros"),
              std::string::npos);
}

TEST_F(CtfDamage, ZerosInsideAPacket) {
    stream.replace(136, 28, 28, '\0');
    expect_reading("1234", "stream-0, offset 136: there are zeros where an event should be");
}

TEST_F(CtfDamage, UnknownEventId) {
    stream[54] = 9;
    expect_reading("1456", "stream-0, offset 54: the event ID 9 is not in the metadata");
}

TEST_F(CtfDamage, TimeStepsBack) {
    stream.replace(68, 14, sample.event(0, 150, sample.number(3, 4)));
    expect_reading("123456", "stream-0, offset 68: time steps back by 50 ns");
}

TEST_F(CtfDamage, RuinedPacketHeader) {
    stream[0] = 'x';
    expect_reading("456",
                   "stream-0, offset 0: a packet's magic number is missing; reading resumes at offset 82");
}

TEST_F(CtfDamage, PacketSizePastTheEndOfTheFile) {
    stream[15] = 1;
    expect_reading("123456", "stream-0, offset 0: a packet's size reaches past the end of the file");
}

TEST_F(CtfDamage, StrayFiles) {
    write_file(folder / "README", "Recorded on Tuesday.");
    write_file(folder / ".DS_Store", "x");
    write_file(folder / "index/stream-0.idx", "x");
    expect_reading("123456", "README, offset 0: this is not a stream of the trace");
}

TEST_F(CtfDamage, MetadataCutInItsLastEvent) {
    sample.metadata += "event { name = \"la";
    expect_reading("123456", "metadata, offset " + std::to_string(sample.metadata.size() - 3));
}

TEST_F(CtfDamage, OneUnreadableTraceAmongSeveral) {
    write_file(folder / "other/metadata", "/* CTF 1.8 */ trace {");
    expect_reading("123456", "other/metadata, offset 0: this trace is skipped");
}

TEST_F(CtfDamage, CallsWithoutADepthOrWithAnAbsurdOne) {
    sample.declare("braid:call:begin", "u8 n;", "braid:function_begin");
    sample.declare("braid:call:begin", "u8 n; u8 binary; u64 depth;", "braid:function_begin");
    stream =
        sample.packet(1, sample.event(1, 1, "\1") + sample.event(2, 2, from_hex("02 00 ffffffffffffff7f")));
    const Outcome outcome = run_braid_capped({"print", sample.write(folder.path(), {stream})});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(split_lines(outcome.output).size(), 2U);
}

}  // namespace
}  // namespace braid::test
