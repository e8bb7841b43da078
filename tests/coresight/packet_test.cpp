#include <gtest/gtest.h>

#include "coresight/samples.hpp"

// Notation: =value #count address[T for Thumb] t(imestamp) c(ycles) r(esolved), all in hexadecimal.

namespace braid::coresight::samples {
namespace {

using PacketCases = std::initializer_list<std::pair<const char*, const char*>>;

void expect_packets(const Config& config, const std::string& sync, PacketCases cases) {
    for (const auto& [bytes, expected] : cases) {
        const Layout layout = {Framing::none, {{config}}};
        const std::vector<Packet> packets = decode<Packet>(layout, hex(sync + bytes));
        EXPECT_EQ(show(packets), std::string("alignment, ") + expected) << bytes;
        EXPECT_TRUE(packets == decode<Packet>(layout, hex(sync + bytes), {1})) << bytes;
    }
}

TEST(Etm4Packets, Atoms) {
    expect_packets(config(Protocol::etm4), long_sync,
                   {{"f6 f7 d9 da f9 fe", "atoms N, atoms E, atoms EN, atoms NE, atoms ENN, atoms NEE"},
                    {"dc dd de df", "atoms NEEE, atoms NNNN, atoms NENE, atoms ENEN"},
                    {"f5 d5 d6 d7", "atoms NEEEE, atoms NNNNN, atoms NENEN, atoms ENENE"},
                    {"c0 e1 f4", "atoms EEEE, atoms EEEEN, atoms EEEEEEEEEEEEEEEEEEEEEEEN"}});
}

TEST(Etm4Packets, AddressesAndContexts) {
    expect_packets(
        config(Protocol::etm4), long_sync,
        {{"9d 01 01 34 12 c0 ff ff ff  95 02  95 83 ff  9a 00 00 00 80",
          "address ffffffc012340204, address ffffffc012340208, address ffffffc01235fe0c, address "
          "ffffffc080000000"},
         {"9e 01 81 34 12 01 00 00 00  96 02  96 83 ff  9b 7f 00 00 80",
          "address 112348102T, address 112348104T, address 11234ff06T, address 1800000feT"},
         {"95 01 96 01 95 03  92 92 90 91",
          "address 4, address 2T, address c, address 4, address 2T, address 2T, address 2T"},
         {"95 01  01 00  90", "address 4, trace_info, address 0"},
         {"81 b0 78 56 34 12  01 00  81 30", "context N EL0 id=12345678, trace_info, context N EL0"},
         {"80  81 31  81 52 07  81 b0 78 56 34 12",
          "context, context N EL1, context S EL2 vmid=7, context N EL0 vmid=7 id=12345678"},
         {"82 01 00 00 00 00  83 01 00 00 00 20", "address 4 S EL0, address 2T N EL0"},
         {"85 01 00 00 00 01 00 00 00 1b  86 01 00 00 00 00 00 00 00 39",
          "address 100000004 root EL3, address 2T realm EL1"}});
    expect_packets(config(Protocol::etm4, {{"TRCIDR2", 0x1088}}), long_sync,
                   {{"81 71 01 02 03 04", "context N EL1 vmid=4030201"}});
}

TEST(Etm4Packets, EachAddressFormReplacesItsOwnBits) {
    expect_packets(config(Protocol::etm4), long_sync,
                   {{"95 7f", "address 1fc"},
                    {"95 ff ff", "address 1fffc"},
                    {"96 7f", "address feT"},
                    {"96 ff ff", "address fffeT"},
                    {"9a ff ff ff ff", "address fffffffc"},
                    {"9a 80 80 00 00", "address 0"},
                    {"9b ff ff ff ff", "address fffffffeT"},
                    {"9b 80 00 00 00", "address 0T"},
                    {"9d ff ff ff ff ff ff ff ff", "address fffffffffffffffc"},
                    {"9d 80 80 00 00 00 00 00 00", "address 0"},
                    {"9e 80 00 00 00 00 00 00 00", "address 0T"}});
    for (const auto& [bytes, address] : PacketCases{{"90", "fffffffffffffffeT"},
                                                    {"95 00", "fffffffffffffe00"},
                                                    {"95 80 00", "fffffffffffe0000"},
                                                    {"96 00", "ffffffffffffff00T"},
                                                    {"96 80 00", "ffffffffffff0000T"},
                                                    {"9a 00 00 00 00", "ffffffff00000000"},
                                                    {"9b 00 00 00 00", "ffffffff00000000T"},
                                                    {"9d 00 00 00 00 00 00 00 00", "0"},
                                                    {"9e 00 00 00 00 00 00 00 00", "0T"}}) {
        const std::string trace = std::string("9e ff ff ff ff ff ff ff ff ") + bytes;
        const std::string expected = std::string("address fffffffffffffffeT, address ") + address;
        expect_packets(config(Protocol::etm4), long_sync, {{trace.c_str(), expected.c_str()}});
    }
}

TEST(Etm4Packets, ControlAndTime) {
    expect_packets(
        config(Protocol::etm4, {{"TRCIDR1", 0x4100f460}}), long_sync,
        {{"04 05 07 70 75 88",
          "trace_on, function_return, exception_return, ignore, event =5, timestamp_marker"},
         {"00 03 00 05", "discard, overflow"},
         {"01 0f 01 05 03 80 02", "trace_info =1 c100 r3"},
         {"06 1d  06 85 01", "exception =e, exception =22"},
         {"02 ff ff ff ff ff ff ff ff ff  02 01  03 82 01 85 01",
          "timestamp tffffffffffffffff, timestamp tffffffffffffff81, timestamp tffffffffffffc082 c85"},
         {"01 08 10  13 0c 35 0e 81 01 0f",
          "trace_info c10, cycle_count c13, cycle_count c15, cycle_count c91, cycle_count c0"}});
}

TEST(Etm4Packets, Speculation) {
    expect_packets(config(Protocol::etm4, {{"TRCIDR0", 0x08000ea1}, {"TRCIDR8", 0x20}}), long_sync,
                   {{"2d 81 01  2e 02  2f 03", "commit r81, cancel r2, mispredict r3"},
                    {"30 31 32 33", "mispredict, mispredict E, mispredict EE, mispredict N"},
                    {"34 37 38 3f", "mispredict r1, mispredict N r1, mispredict r2, mispredict E r5"},
                    {"1e 0c 35 0d 35", "cycle_count c2 r4, cycle_count c5 r4, cycle_count c5 r14"},
                    {"0e 07 09  0f 02", "cycle_count c9 r7, cycle_count c0 r2"}});
}

TEST(Etm4Packets, Q) {
    expect_packets(config(Protocol::etm4), long_sync,
                   {{"af  ac 81 01", "q, q #81"},
                    {"a5 01 02  a6 01 03  a1 04", "q #2 4, q #3 2T, q #4 4"},
                    {"aa 00 08 00 00 05  ab 00 20 00 00 06", "q #5 1000, q #6 2000T"}});
}

TEST(Etm4Packets, RefusedAndReserved) {
    expect_packets(config(Protocol::etm4), long_sync,
                   {{"20 f7", "bad data"},
                    {"01 01 10", "bad =10 data"},
                    {"6c f7", "bad conditional"},
                    {"01 01 02", "bad =2 conditional"},
                    {"08", "bad"},
                    {"0a", "bad"},
                    {"84", "bad"},
                    {"88", "bad"},
                    {"93", "bad"},
                    {"a3", "bad"},
                    {"b0", "bad"},
                    {"00 07 f7", "bad"},
                    {"9a 00 00 00 00  00 00 00 00 00 00 00 80 f7", "address 0, bad, alignment, atoms E"}});
}

TEST(EtePackets, Additions) {
    expect_packets(config(Protocol::ete, {{"TRCDEVARCH", 0x47735a13}}), long_sync,
                   {{"0a 0b 06 31 70 06 01 70",
                     "transaction_start, transaction_commit, transaction_failure =18, exception"},
                    {"09 01 08 07 06 05 04 03 02 01", "instrumentation =102030405060708 #1"},
                    {"b4 01 b5 01 b1", "source_address 4, source_address 2T, source_address 4"},
                    {"b6 00 08 00 00 b7 00 20 00 00", "source_address 1000, source_address 2000T"},
                    {"b8 01 00 00 00 01 00 00 00 b9 01 00 00 00 02 00 00 00",
                     "source_address 100000004, source_address 200000002T"},
                    {"07", "bad"},
                    {"ba", "bad"}});
}

TEST(Etm3Packets, Atoms) {
    expect_packets(config(Protocol::etm3), short_sync,
                   {{"8c c4 fc 86 8a", "atoms EEE, atoms EN, atoms EEEEEEEEEEEEEEEN, atoms EN, atoms NE"},
                    {"92", "bad"}});
    expect_packets(config(Protocol::etm3, {{"ETMCR", 0x1000}}), short_sync,
                   {{"80 c8 8e a8 e4 92 96",
                     "atoms c1, atoms EEN c3, atoms NN c1, atoms c3, atoms E c2, atoms E c0, atoms N c0"}});
}

TEST(Etm3Packets, BranchesAndExceptions) {
    expect_packets(
        config(Protocol::etm3), short_sync,
        {{"83 80 80 80 0c  05  81 41", "address 80000004, address 80000008, address 80004100"},
         {"83 80 80 80 18  05  83 80 80 80 21", "address 80000002T, address 80000004T, address 8000001J"},
         {"8d 80 80 80 48 3d", "address =e 18 N cancels"},
         {"8d 80 80 80 48 87 20", "address =3 18 N EL2"},
         {"83 80 80 80 50 40", "address 2E S"},
         {"8d 80 80 80 c8", "address =1 18 cancels"}});
    expect_packets(
        *Config::for_core("Cortex-M3"), short_sync,
        {{"81 80 80 80 10  83 41 82 02  83 41 9e 80 43", "address 0T, address =21 82T S, address =f 82T S"}});
}

TEST(Etm3Packets, Others) {
    expect_packets(config(Protocol::etm3, {{"ETMCR", 0x8000}}), short_sync,
                   {{"08 34 12 29 01 20 00 00", "instruction_sync 2000T N id=1234"},
                    {"70 81 01 00 00 03 00 30 00 00", "instruction_sync 3000 S EL2 id=0 c81"},
                    {"08 00 00 a1 00 30 00 00 05", "instruction_sync 3008 S id=0"},
                    {"6e 02 01 3c 07", "context S id=102, context S vmid=7 id=102"},
                    {"04 ff ff ff ff 0f 0c 66 76 7e",
                     "cycle_count cffffffff, trigger, ignore, exception_return, exception"},
                    {"42 81 01 46 02", "timestamp t81, timestamp t82"},
                    {"02", "bad data"},
                    {"20", "bad data"},
                    {"50", "bad data"},
                    {"62", "bad data"},
                    {"6a", "bad data"},
                    {"10", "bad"}});
}

TEST(PtmPackets, All) {
    expect_packets(
        config(Protocol::ptm, {{"ETMCR", 0x4000}}), short_sync,
        {{"84 86 8a 94 a2 d4", "atoms E, atoms N, atoms EN, atoms ENE, atoms EEEN, atoms ENENE"},
         {"08 01 20 00 00 29 07  11  83 41 1d",
          "instruction_sync 2000T N id=7, address 2010T, address =e 2082T N id=7"},
         {"72 83 80 80 80 50 00  72 05", "waypoint 2T, waypoint 4T"},
         {"0c 66 76 6e 05 3c 06", "trigger, ignore, exception_return, context S id=5, context S vmid=6 id=5"},
         {"04", "bad"}});
    expect_packets(
        config(Protocol::ptm, {{"ETMCR", 0x1000}}), short_sync,
        {{"84 c6 81 01", "atoms E c1, atoms N c811"},
         {"08 00 30 00 00 21 08  08 00 30 00 00 01  03 44 01  42 05 0c",
          "instruction_sync 3000 S c2, instruction_sync 3000 S, address 3004 c11, timestamp t5 c3"}});
    expect_packets(*Config::for_core("cortex-a9"), short_sync,
                   {{"42 06  42 80 80 80 80 80 80 20", "timestamp t4, timestamp tffffffffffff"}});
}

TEST(StmPackets, All) {
    expect_packets(
        config(Protocol::stm), stm_sync,
        {{"0f 30  11 32 43  3f 21 43  1f 21 43",
          "version =3 #4, master =12 #8, channel =34 #8, channel =1234 #10, master =1234 #10"},
         {"5c 14 52 21 43", "data =5 #4, data =12 #8, data =1234 #10"},
         {"16 32 54 76 78 21 43 65 87 a9 cb ed 0f", "data =12345678 #20, data =123456789abcdef0 #40"},
         {"18 22 ba  5d 01  0e", "data =12 #8 tab marked, data =5 #4 ta0 marked, flag ta0 marked"},
         {"4f 21 71  8f 21  ef", "data =12 #8 t7, data =12 #8 marked, flag marked"},
         {"12 22 0f 61 07", "master_error =12 #8, master_error =f0 #8, master =67 #8, ignore"},
         {"2f 21  0f 16 02  0f 11 05", "global_error =12 #8, trigger =12 #8, ignore, ignore t5, ignore"},
         {"0f 08 00 00 10 00", "frequency =10 #20, ignore"},
         {"0f 40  1e 06", "version =4 #4, flag t4 marked, ignore"},
         {"0f 02 5c", "bad"},
         {"0f 90", "bad"},
         {"f0 ff ff ff ff ff ff ff ff ff ff 00", "ignore, alignment, ignore"}});
}

TEST(ItmPackets, All) {
    expect_packets(
        config(Protocol::itm), short_sync,
        {{"01 41  0a 01 02  fb 01 02 03 04", "data =41 #8, data =201 #10 1, data =4030201 #20 1f"},
         {"17 00 10 00 08  70", "hardware_data =8001000 #20 2, overflow"},
         {"30  d0 81 01", "local_timestamp =3, local_timestamp =81 #1"},
         {"94 05  94 80 80 80 41  b4 81 01",
          "global_timestamp_low =5 #7, global_timestamp_low =200000 #1a, global_timestamp_high =81"},
         {"28  9c 01", "extension =2, extension =9 #1"},
         {"04 01 41", "bad"}});
}

}  // namespace
}  // namespace braid::coresight::samples
