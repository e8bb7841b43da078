#include <gtest/gtest.h>

#include "coresight/samples.hpp"

// Notation: a range is start-end and E or N; otherwise start >end #count c(ycles), all in hexadecimal.

namespace braid::coresight::samples {
namespace {

using FlowCases = std::initializer_list<std::pair<std::string, std::string>>;

void expect_flow(const Config& config, const std::string& start, const std::string& opening,
                 FlowCases cases) {
    for (const auto& [bytes, expected] : cases) {
        const Layout layout = {Framing::none, {{config, 1, &programs()}}};
        const std::vector<Element> elements = decode<Element>(layout, hex(start + bytes));
        EXPECT_EQ(show(elements), opening + expected) << bytes;
        EXPECT_TRUE(elements == decode<Element>(layout, hex(start + bytes), {1})) << bytes;
    }
}

std::string repeated(const std::string& text, int count) {
    std::string all;
    for (; count > 0; --count) {
        all += text;
    }
    return all;
}

void expect_etm4_flow(const Config& config, FlowCases cases) {
    expect_flow(config, etm4_start, "context N EL0, ", cases);
}

TEST(Etm4Flow, BranchesAndExceptions) {
    expect_etm4_flow(
        config(Protocol::etm4),
        {{"fe 95 03 db", "1000-1008 N, 1008-100c E, 1020-1028 E, 100c-1010 E, 1000-1008 E"},
         {"db f7 95 05 db 07 f7", "1000-1008 E, 1010-1014 E, 1014-101c E, 101c-1020 E, exception_return"},
         {"06 1d 95 01  95 08 f7", "1000-1004 E, exception >1004 #e, 1020-1028 E"},
         {"db 06 5c 85 08 08 00 00 00 00 00 00 31",
          "1000-1008 E, 1010-1014 E, context N EL1, exception >1020 #e"},
         {"db 06 1d 95 09",
          "1000-1008 E, 1010-1014 E, problem 1014 >1024 #4 (an exception came be), exception >1024 #e"},
         {"f6 04 95 08 f7", "1000-1008 N, trace_on, 1020-1028 E"},
         {"f6 02 05 71 10", "1000-1008 N, timestamp >5, event #1, cycle_count c0"},
         {"83 00 20 00 00 20 ff", "context N EL0, 2000-2004 E, 200a-200e E, 3000-300c E"}});
}

TEST(Etm4Flow, GapsAndDamage) {
    expect_etm4_flow(
        config(Protocol::etm4),
        {{"95 0a db 95 08 f7", "missing_memory 1028 (no image), 1020-1028 E"},
         {"f6 08 f7 " + etm4_start + "f7", "1000-1008 N, no_sync (bad packet), context N EL0, 1000-1008 E"},
         {"f6 00 05 " + etm4_start + "04 f7",
          "1000-1008 N, no_sync (overflow), context N EL0, trace_on (overflow), 1000-1008 E"},
         {"f6 06 1d f7", "1000-1008 N, no_sync (bad packet)"},
         {"06 1d 9a 00 00 00 70", "problem 1000 (the image does not l), exception >70000000 #e"}});
}

TEST(Etm4Flow, NothingIsFollowedBeforeAContext) {
    expect_flow(config(Protocol::etm4), long_sync + "01 00 ", "",
                {{"f7 9a 00 08 00 00 f7  81 30 90 f6", "context N EL0, 1000-1008 N"}});
}

TEST(Etm4Flow, ReservedAddressFormsAreDamage) {
    for (const std::string header : {"93", "94", "97", "98", "99", "9c", "9f"}) {
        expect_etm4_flow(config(Protocol::etm4),
                         {{"f6 " + header + repeated(" f7", 12), "1000-1008 N, no_sync (bad packet)"}});
    }
}

TEST(Etm4Flow, ABranchIntoMissingMemoryChangesTheInstructionSetEachTimeAlike) {
    const Data exchange = hex("fe0300fa");  // BLX to T32 code at 0x2000
    Memory memory;
    memory.add(0x1000, exchange);
    const std::string trace = long_sync + "01 00 81 20 " + repeated("9a 00 08 00 00  db  81 20 ", 3) + "f7";
    std::vector<Isa> sets;
    for (const Element& element :
         decode<Element>({Framing::none, {{config(Protocol::etm4), 1, &memory}}}, hex(trace))) {
        if (element.kind == ElementKind::context) sets.push_back(element.isa);
    }
    EXPECT_EQ(sets, (std::vector{Isa::a32, Isa::t32, Isa::t32, Isa::t32}));
}

TEST(Etm4Flow, ReturnStack) {
    expect_etm4_flow(config(Protocol::etm4, {{"TRCCONFIGR", 0x1001}}),
                     {{"dc", "1000-1008 N, 1008-100c E, 1020-1028 E, 100c-1010 E"},
                      {"fe 95 08 db", "1000-1008 N, 1008-100c E, 1020-1028 E, 1020-1028 E, 100c-1010 E"},
                      {"db 95 08 db", "1000-1008 E, 1010-1014 E, 1020-1028 E, 1014-101c E"},
                      {"fe 06 1d 95 03", "1000-1008 N, 1008-100c E, 1020-1028 E, exception >100c #e"},
                      {"da 01 00 9a 08 08 00 00 db",
                       "1000-1008 N, 1008-100c E, 1020-1028 E, problem 1028 (a return address was)"},
                      {"db 95 0a f7 95 08 db",
                       "1000-1008 E, 1010-1014 E, missing_memory 1028 (no image), 1020-1028 E, problem 1014 "
                       "(a return address dat), 1014-101c E"}});
}

TEST(Etm4Flow, Speculation) {
    expect_etm4_flow(config(Protocol::etm4, {{"TRCIDR8", 4}, {"TRCIDR0", 0x08000ea1}}),
                     {{"fe 2d 02", "1000-1008 N, 1008-100c E"},
                      {"dc f7", "1000-1008 N"},
                      {"fe 02 05 2e 02 f7 2d 02", "1000-1008 N, timestamp >5, 1008-100c E"},
                      {"f6 30 2d 01", "1000-1008 E"},
                      {"db 95 08 30 f7 2d 03", "1000-1008 E, 1010-1014 N, 1014-101c E"},
                      {"f6 35 2d 01", "1000-1008 E"},
                      {"da 14 f7 2d 01", "1000-1008 N, 1008-100c E, cycle_count c0, 1020-1028 E"},
                      {"da 2d 01 02 05 00 03", "1000-1008 N, timestamp >5, no_sync (speculation discarde)"},
                      {"f6 2d 02", "1000-1008 N, no_sync (bad packet: it resol)"}});
    expect_flow(config(Protocol::etm4, {{"TRCIDR8", 4}}), long_sync, "",
                {{"01 04 02  85 00 08 00 00 00 00 00 00 30 db 2d 03", "context N EL0, 1000-1008 E"}});
}

TEST(Etm4Flow, ExecutionThatIsNeverResolvedIsDamage) {
    expect_etm4_flow(
        config(Protocol::etm4, {{"TRCIDR8", 4}}),
        {{"f6 2d 01 f7 " + repeated("95 00 ", 4096), "1000-1008 N, no_sync (bad packet: it resol)"}});
}

TEST(Etm4Flow, Q) {
    expect_etm4_flow(config(Protocol::etm4), {{"a5 04 02 f7", "1000-1008 E, 1010-1014 E"},
                                              {"ac 09 95 08 f7", "unknown_path 1000 >1020 #9, 1020-1028 E"},
                                              {"af 95 08", "unknown_path 1000 >1020"}});
}

TEST(Etm4Flow, Microcontroller) {
    expect_flow(*Config::for_core("cortex-m33"), long_sync + "01 00 83 00 20 00 00 00 ", "context S EL0, ",
                {{"06 1f 96 01 07 06 1d 9b 7f ff ff ff",
                  "2000-2002 E, exception >2002 #f, exception_return, exception #e"}});
}

TEST(EteFlow, Additions) {
    expect_etm4_flow(
        config(Protocol::ete, {{"TRCDEVARCH", 0x47735a13}, {"TRCIDR0", 0x28800ea1}}),
        {{"b4 02 f7", "1000-100c E, 1020-1028 E"},
         {"95 05 ff", "1014-1018 E, 1018-101c E, 101c-1020 E, exception_return"},
         {"0a f6 0b 0a 06 31 70",
          "transaction_start, 1000-1008 N, transaction_commit, transaction_start, transaction_failure"},
         {"f6 02 01 88 02 02", "1000-1008 N, timestamp_marker, timestamp >2"},
         {"f6 09 01 07 00 00 00 00 00 00 00", "1000-1008 N, instrumentation 7 #1"},
         {"06 01 70", "exception"}});
}

TEST(Etm3Flow, Instructions) {
    const std::string start = short_sync + "08 21 01 20 00 00 ";
    expect_flow(
        config(Protocol::etm3), start, "trace_on, context S, ",
        {{"c4 8c 09 84", "2000-2002 E, 2002-2004 N, 2004-2008 E, 2010-2014 E, 2014-2016 E, 2008-200a E"},
         {"8c 86 88",
          "2000-2002 E, 2002-2004 E, 200a-200e E, 3000-3004 E, 3004-3008 N, 3008-300c E, unknown_address"},
         {"88 81 b0 80 80 48 3d 84", "2000-2002 E, context N, exception 2002 #e, 3000-3004 E"},
         {"84 76 81 b0 80 80 48 3c", "exception 2000 #e"},
         {"84 76 0c", "2000-2002 E, exception_return, trigger"},
         {"41 88 01 84", "missing_memory 2040 (no image), unknown_address, 2000-2002 E"},
         {"83 80 80 80 21 84", "problem 8000001 (Jazelle and ThumbEE )"},
         {"84 10 84 " + start + "84",
          "2000-2002 E, no_sync (bad packet), trace_on, context S, 2000-2002 E"}});
}

TEST(Etm3Flow, IdleCyclesCountTowardsTheNextInstruction) {
    const std::string start = short_sync + "08 21 01 20 00 00 ";
    Config accurate = config(Protocol::etm3, {{"ETMCR", 0x1000}});
    expect_flow(accurate, start, "trace_on, context S, ",
                {{"e8 a4 86 04 09", "2000-2002 E c3, 2002-2004 E c3, 200a-200e N c0, cycle_count c9"},
                 {"84 a4 11 a8 84 a4", "2000-2002 E c1, 2010-2014 E c6, cycle_count c2"},
                 {repeated("bc ", 70) + "84", "2000-2002 E c231"},
                 {"88 a4 81 b0 80 80 48 3c", "2000-2002 E c1, cycle_count c3, exception 2002 #e"},
                 {"83 80 80 80 21 a4 84", "problem 8000001 (Jazelle and ThumbEE ), cycle_count c3"},
                 {"41 88 a4 01 84",
                  "missing_memory 2040 (no image) c1, unknown_address c1, cycle_count c2, 2000-2002 E c1"}});
    accurate.lists_idle_cycles = true;
    expect_flow(
        accurate, start, "trace_on, context S, ",
        {{"e8 a4 86 04 09", "2000-2002 E c3, cycle_count c2, 2002-2004 E c1, 200a-200e N c0, cycle_count c9"},
         {"a4 80 84 a8 11 a4 84",
          "cycle_count c2, cycle_count c1, 2000-2002 E c1, cycle_count c3, cycle_count c2, 2010-2014 E c1"},
         {"a4 88 81 b0 80 80 48 3c", "cycle_count c2, 2000-2002 E c1, exception 2002 #e"}});
}

TEST(Etm3Flow, AddressesWrapAtFourGibibytesWhereverARowEnds) {
    const Data nops = hex(repeated("00 bf ", 1024));
    Memory memory;
    memory.add(0, nops);
    memory.add(0x100000000 - nops.size() / 2, nops);
    const Layout layout = {Framing::none, {{config(Protocol::etm3), 1, &memory}}};
    for (const std::size_t piece : {1, 2, 3, 100}) {
        const std::string shown =
            show(decode<Element>(layout, hex(short_sync + "08 21 fd ff ff ff 84 84 84 84"), {piece}));
        EXPECT_EQ(shown, "trace_on, context S, fffffffc-fffffffe E, fffffffe-100000000 E, 0-2 E, 2-4 E");
    }
}

TEST(PtmFlow, Waypoints) {
    const std::string start = short_sync + "08 01 20 00 00 21 ";
    expect_flow(config(Protocol::ptm), start, "trace_on, context S, ",
                {{"8c 09 84", "2000-2004 N, 2004-2008 E, 2010-2016 E, 2008-200a E"},
                 {"90", "2000-2004 E, 200a-200e E, 3000-300c E"},
                 {"72 01 81 b0 80 80 48 1d 84", "2000-2002 E, exception >2002 #e, context N, 3000-300c E"},
                 {"08 01 20 00 00 41 76 42 05", "trace_on (overflow), exception_return, timestamp >5"}});
    expect_flow(
        config(Protocol::ptm, {{"ETMCR", 0x20000000}}), start, "trace_on, context S, ",
        {{"b0", "2000-2004 N, 2004-2008 E, 2010-2016 E, 2008-200a E"},
         {"a0", "2000-2004 E, 200a-200e E, 3000-300c E, 200e-2016 E, problem 2016 (a return address was)"}});
    expect_flow(config(Protocol::ptm, {{"ETMCR", 0x1000}}), start + "04 ", "trace_on c1, context S, ",
                {{"8a 11 0c", "2000-2004 N c2, 2004-2008 E c3"}});
}

TEST(PtmFlow, AddressesWrapAtFourGibibytesEachTimeAlike) {
    const Data branch = hex("0000000a");
    Memory memory;
    memory.add(0xfffffffc, branch);
    memory.add(0x100000000, branch);
    const std::string twice = repeated("08 fc ff ff ff 01 8e ", 2);
    const Layout layout = {Framing::none, {{config(Protocol::ptm), 1, &memory}}};
    std::vector<std::uint64_t> starts;
    for (const Element& element : decode<Element>(layout, hex(short_sync + twice))) {
        if (element.kind == ElementKind::range) starts.push_back(element.start);
    }
    EXPECT_EQ(starts, std::vector<std::uint64_t>(2, 0xfffffffc));
}

TEST(StmFlow, MastersAndChannels) {
    expect_flow(config(Protocol::stm), stm_sync + "0f 30 ", "",
                {{"11 32 43 5c  3f 21 43 03 c1 06", "message 5 #120034, message 6 #121201"},
                 {"11 32 43 02 01 ef", "message 1 #120000, message #120000"}});
}

TEST(ItmFlow, PagesAndTime) {
    expect_flow(config(Protocol::itm, {{"ITMTCR", 0x110}}), short_sync, "",
                {{"09 41 28 09 42 0d 01", "message 41 #1, message 42 #41, hardware_message 1 #1"},
                 {"20 30 70 10", "local_timestamp >8 #2, local_timestamp >14 #3, local_timestamp >4 #1"},
                 {"94 05 b4 01 94 06 94 80 80 80 40 b4 02",
                  "timestamp >4000005, timestamp >4000006, timestamp >8000000"}});
    Config unsynchronised = config(Protocol::itm);
    unsynchronised.starts_synchronised = true;
    expect_flow(unsynchronised, "", "", {{"01 41 04 01 42", "message 41, no_sync (bad packet), message 42"}});
}

}  // namespace
}  // namespace braid::coresight::samples
