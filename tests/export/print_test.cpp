#include <gtest/gtest.h>

#include <random>

#include "base/digits.hpp"
#include "base/escape.hpp"
#include "support/ctf_sample.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

TEST(Digits, EqualTheStandardLibrarys) {
    const auto check = [](std::uint64_t number) {
        char text[40];
        ASSERT_EQ(std::string(text, put_decimal(text, number)), std::to_string(number));
        const auto with_sign = static_cast<std::int64_t>(number);
        ASSERT_EQ(std::string(text, put_signed(text, with_sign)), std::to_string(with_sign));
    };
    std::mt19937_64 random(6);
    for (std::uint64_t number = 0; number < 10'000; ++number) {
        check(number * 10'001);
        check(random() >> number % 64);
    }
    for (std::uint64_t power = 1, digits = 1; digits <= 20; power *= 10, ++digits) {
        check(power - 1);
        check(power);
    }
    check(std::uint64_t{1} << 63);
    check(~std::uint64_t{0});
}

TEST(Escaping, FindsALetterAnywhereInAWord) {
    for (std::size_t size = 1; size <= 25; ++size) {
        for (std::size_t place = 0; place < size; ++place) {
            for (unsigned code = 0; code < 256; ++code) {
                const std::string letter(1, static_cast<char>(code));
                const std::string before(place, 'a'), after(size - place - 1, '~');
                std::string expected = json_string(letter);
                expected.insert(expected.size() - 1, after).insert(1, before);
                ASSERT_EQ(json_string(std::string(before).append(letter).append(after)), expected);
            }
        }
    }
}

/// A recording of two threads, with every role of event.
class Printing : public testing::Test {
protected:
    Printing() {
        sample.declare("braid:thread", "string _name;");
        sample.declare("span:sell:begin", "u8 _stall;", "braid:span_begin");
        sample.declare("span:sell:end", "", "braid:span_end");
        sample.declare("shop:order", "u32 _id; string _item; f32 _price;", "braid:event");
        sample.declare("mark:retry %d of %s", "i32 _arg1; string _arg2;", "braid:mark");
        sample.declare("span:ship:begin", "u8 _id;", "braid:async_begin");
        sample.declare("span:ship:end", "u8 _id;", "braid:async_end");
        sample.declare("shop:note",
                       "enum : u8 { false, true } _open; u8 __data_length; "
                       "integer { size = 8; base = 16; } _data[__data_length];");
        write("tea");
    }

    void write(const std::string& item) {
        const std::string first =
            sample.event(0, 900, std::string("main") + '\0') + sample.event(1, 1000, "\x03") +
            sample.event(3, 1100, sample.number(4, 4) + item + from_hex("00 cdcccc3d")) +
            sample.event(5, 1200, "\x09") + sample.event(2, 13'345);
        const std::string second = sample.event(4, 2000, sample.number(3, 4) + from_hex("646200")) +
                                   sample.event(7, 3000, from_hex("01 02 0aff"));
        sample.write(folder / "events/0",
                     {sample.packet(900, first),
                      sample.packet(2000, second, 7) +
                          sample.packet(4000, sample.event(6, 2'000'001'200, "\x09"), 7, 12)});
    }

    Outcome print(Command arguments) const {
        arguments.insert(arguments.begin(), "print");
        arguments.push_back(folder.path());
        return run_braid(arguments);
    }

    TemporaryFolder folder;
    CtfSample sample{"tracer_name = \"braid\"; braid_format = 1; clock_source = \"tsc\";"};
};

TEST_F(Printing, TextIsAlignedAndIndented) {
    const Outcome outcome = print({});
    EXPECT_EQ(outcome.output, R"(   0.000000000 main 101  sell {         stall=3
   0.000000100 main 101    shop:order   id=4 item="tea" price=0.1
   0.000000200 main 101    ship begins  id=9
   0.000001000        7  mark           retry 3 of db
   0.000002000        7  shop:note      open=true data=[0xa, 0xff]
   0.000003000        7  braid:lost     count=12
   0.000012345 main 101  } sell         12.345 us
   2.000000200        7  ship ends      id=9
)");
    EXPECT_EQ(outcome.errors, "braid: warning: events lost while recording: 12; braid:lost shows where\n");
}

TEST_F(Printing, JsonLinesHoldEverything) {
    const std::vector<std::string> lines = split_lines(print({"--format", "jsonl"}).output);
    ASSERT_EQ(lines.size(), 9U);
    EXPECT_EQ(lines[0], R"({"time":900,"name":"braid:thread","pid":100,"tid":101,"fields":{"name":"main"}})");
    EXPECT_EQ(
        lines[2],
        R"({"time":1100,"name":"shop:order","pid":100,"tid":101,"fields":{"id":4,"item":"tea","price":0.1}})");
    EXPECT_TRUE(lines[4].ends_with(R"({"message":"retry 3 of db","arg1":3,"arg2":"db"}})"));
    EXPECT_TRUE(lines[5].ends_with(R"({"open":true,"_data_length":2,"data":[10,255]}})"));
}

TEST_F(Printing, CsvGivesChosenEventsTheirOwnColumns) {
    EXPECT_EQ(print({"--format", "csv", "-e", "shop:order"}).output,
              R"(time,name,pid,tid,cpu,id,item,price,fields
1100,shop:order,100,101,,4,tea,0.1,
4000,braid:lost,100,7,,,,,"{""count"":12}"
)");
    EXPECT_EQ(print({"--format", "csv", "--to", "0s"}).output, R"(time,name,pid,tid,cpu,fields
900,braid:thread,100,101,,"{""name"":""main""}"
1000,span:sell:begin,100,101,,"{""stall"":3}"
)");
}

TEST_F(Printing, TextFromATraceStaysText) {
    const std::pair<std::string, std::string> cells[] = {
        {"=1+1", "\"'=1+1\""},  {" @x", "\"' @x\""},
        {"-2", "\"'-2\""},      {"\t+", "\"'\t+\""},
        {"a;=1", "\"a;=1\""},   {"a,\"\n", "\"a,\"\"\n\""},
        {"\r\x1b", "\\r\\x1b"}, {std::string(99'999, 'a'), std::string(99'999, 'a')}};
    for (const auto& [item, cell] : cells) {
        write(item);
        EXPECT_NE(print({"--format", "csv", "-e", "shop:order"}).output.find(",4," + cell + ",0.1,"),
                  std::string::npos)
            << item;
    }
    write("\x1b[2J\"\xff");
    EXPECT_NE(print({}).output.find(R"(item="\x1b[2J\"\xff")"), std::string::npos);
    EXPECT_NE(print({"--format", "jsonl"}).output.find(R"("item":"\u001b[2J\"\ufffd")"), std::string::npos);
}

TEST_F(Printing, FiltersChooseEventsButNeverHideLoss) {
    const std::pair<Command, std::string> cases[] = {
        {{"-e", "span:sell"}, "sell { braid:lost } sell"},
        {{"-e", "shop:*", "-e", "braid:thread"}, "braid:thread shop:order shop:note braid:lost"},
        {{"--where", "id > 3 && item == \"tea\""}, "shop:order braid:lost"},
        {{"--where", "$thread == 'main' && id"}, "shop:order ship begins braid:lost"},
        {{"--from", "100ns", "--to", "1us"}, "shop:order ship begins mark"},
        {{"--from", "@13345"}, "} sell ship ends"},
    };
    for (const auto& [arguments, expected] : cases) {
        std::string titles;
        for (const std::string& line : split_lines(print(arguments).output)) {
            const std::size_t start = line.find_first_not_of(
                ' ', line.find("  ", 15 + line.substr(15).find_first_of("0123456789")));
            titles += (titles.empty() ? "" : " ") + line.substr(start, line.find("  ", start) - start);
        }
        EXPECT_EQ(titles, expected);
    }
}

TEST_F(Printing, WrongRequestsGetOneMessage) {
    const std::pair<Command, std::string> cases[] = {
        {{"--where", "idd > 3"}, "no selected event has a field 'idd'"},
        {{"--from", "3"}, "'3' is not a duration"},
        {{"--to", "@1.5"}, "give whole nanoseconds"},
        {{"--from", "2s", "--to", "1s"}, "--from is later than --to"},
        {{"--format", "xml"}, "--format"},
        {{"--offset", "5ms"}, "write TRACE=DURATION"},
        {{"--offset", "elsewhere=5ms"}, "not among the traces"},
    };
    for (const auto& [arguments, expected] : cases) {
        const Outcome outcome = print(arguments);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_EQ(outcome.output, "");
        EXPECT_EQ(split_lines(outcome.errors).size(), 1U);
        EXPECT_NE(outcome.errors.find(expected), std::string::npos) << outcome.errors;
    }
    EXPECT_NE(print({"-e", "shop"}).errors.find("no event matches 'shop'"), std::string::npos);
    EXPECT_NE(print({"-e", "order"}).errors.find("try '*:order'"), std::string::npos);
}

TEST_F(Printing, ANameInTwoContextsIsTwoKeys) {
    sample.metadata += "event { name = both; id = 90; context := struct { u8 level; }; };\n";
    const std::size_t header = sample.metadata.find("event.header");
    sample.metadata.insert(header, "event.context := struct { u8 level; };\n");
    const std::string trace =
        sample.write(folder / "both", {sample.packet(1, sample.event(90, 2, "\x07\x09"))});
    EXPECT_NE(run_braid({"print", "--format", "jsonl", trace}).output.find(R"({"level":7,"level_":9})"),
              std::string::npos);
}

TEST_F(Printing, WhatIsNoTraceIsRefused) {
    write_file(folder / "notes/plan.txt", "Sell tea.");
    write_file(folder / "notes/empty", "");
    CtfSample("tracer_name = \"braid\"; braid_format = 3;").write(folder / "future/events/0", {});
    const std::pair<std::string, std::string> cases[] = {{"notes/plan.txt", " is not a trace"},
                                                         {"notes", " is not a trace"},
                                                         {"notes/empty", " is empty"},
                                                         {"missing", ": No such file"},
                                                         {"future", " is a recording of format 3"}};
    for (const auto& [name, expected] : cases) {
        const Outcome outcome = run_braid({"print", folder / name});
        EXPECT_EQ(outcome.status, 1);
        EXPECT_NE(outcome.errors.find(folder / name + expected), std::string::npos) << outcome.errors;
    }
}

TEST_F(Printing, ColourIsForTerminalsOnly) {
    const auto on_terminal = [&](const char* setting) {
        return run({"env", setting, "TERM=xterm", "script", "-qec",
                    build_path("bin/braid") + " print " + folder.path(), "/dev/null"})
            .output;
    };
    EXPECT_NE(on_terminal("NO_COLOR=").find("\x1b[1mshop:order\x1b[0m"), std::string::npos);
    EXPECT_EQ(on_terminal("NO_COLOR=1").find('\x1b'), std::string::npos);
}

TEST_F(Printing, InfoCountsEventsAndLoss) {
    const std::string json = run_braid({"info", "--json", folder.path()}).output;
    EXPECT_TRUE(json.starts_with(
        R"({"events":7,"lost":12,"uncounted_gaps":0,"throttles":0,"start":1000,"end":2000001200,)"))
        << json;
    const std::string text = run_braid({"info", folder.path()}).output;
    for (const char* expected :
         {"braid recording", "tsc, 1,000,000,000 Hz", "lost            12", "id item price"}) {
        EXPECT_NE(text.find(expected), std::string::npos) << text;
    }
}

}  // namespace
}  // namespace braid::test
