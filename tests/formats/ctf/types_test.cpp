#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "formats/ctf/layout.hpp"
#include "support/ctf_sample.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

struct TypeCase {
    std::string declaration;
    std::string hex;
    std::string json;
};

Outcome print_raw_trace(const std::string& metadata, const std::string& stream) {
    const TemporaryFolder folder;
    write_file(folder / "metadata", metadata);
    write_file(folder / "stream", stream);
    return run_braid({"print", "--strict", "--format", "jsonl", folder.path()});
}

void expect_fields(const std::string& metadata, const TypeCase& test) {
    const Outcome outcome = print_raw_trace(metadata, from_hex(test.hex));
    EXPECT_EQ(outcome.output, R"({"name":"e","fields":)" + test.json + "}\n") << test.declaration;
    EXPECT_EQ(outcome.errors, "") << test.declaration;
}

std::string tsdl_with(const std::string& fields) {
    return "/* CTF 1.8 */\ntypealias integer { size = 8; } := u8;\n"
           "typealias integer { size = 16; align = 16; signed = true; } := short;\n"
           "typealias integer { size = 8; encoding = UTF8; } := unsigned char;\n"
           "trace { byte_order = le; }; env { two = 2; };\n"
           "event { name = e; fields := struct { " +
           fields + " }; };\n";
}

TEST(Tsdl, DecodesEveryKindOfType) {
    const TypeCase cases[] = {
        {"u8 a; u8 a; u8 a; u8 __b; u8 _b; u8 b;", "010203040506",
         R"({"a":1,"a_":2,"a_2":3,"__b":4,"_b":5,"b":6})"},
        {"integer { size = 3; signed = 1; } a; integer { size = 13; } b;", "0d 01", R"({"a":-3,"b":33})"},
        {"integer { size = 3; byte_order = be; } a; integer { size = 13; byte_order = network; } b;", "a1 02",
         R"({"a":5,"b":258})"},
        {"u8 a; short b; string c; short d;", "01 00 feff 6869 00 00 0300",
         R"({"a":1,"b":-2,"c":"hi","d":3})"},
        {"short a:12; short b:5; short c:11;", "ff0f 2300", R"({"a":-1,"b":3,"c":1})"},
        {"integer { size = 4; } a; floating_point { exp_dig = 8; mant_dig = 24; align = 1; } b; "
         "integer { size = 4; } c;",
         "01 00 00 fc 23", R"({"a":1,"b":1.5,"c":2})"},
        {"integer { size = 8; encoding = NONE; } a[2];", "00 61", R"({"a":[0,97]})"},
        {"u8 a[2][env.two], b;", "01 02 03 04 05", R"({"a":[[1,2],[3,4]],"b":5})"},
        {"u8 n; const unsigned char _s[n]; unsigned char t[2][2];", "03 610062 6364 6500",
         R"({"n":3,"s":"a","t":["cd","e"]})"},
        {"u8 n; integer { size = 4; } a[event.fields.n];", "02 21", R"({"n":2,"a":[1,2]})"},
        {"struct { u8 n; } in; struct { u8 k; string s[k]; } a[in.n];", "02 01 6100 00",
         R"({"in":{"n":2},"a":[{"k":1,"s":["a"]},{"k":0,"s":[]}]})"},
        {R"(enum : u8 { A, "B\x43" = 0x10, D, R = 20 ... 30 } a[4];)", "10 11 15 63",
         R"({"a":["BC","D",21,99]})"},
        {"enum : short { N = -5 ... 2, P } t; variant <t> { u8 N; string P; } v;", "fcff 07",
         R"({"t":-4,"v":7})"},
        {"variant w { u8 a; string b; }; enum : u8 { a, b } t; variant w <t> v[2];", "01 7800 7900",
         R"({"t":"b","v":["x","y"]})"},
        // A typedef refers to what is in scope where it is written.
        {"u8 n; typedef u8 list[n]; struct { u8 n; list l; } s;", "01 02 09",
         R"({"n":1,"s":{"n":2,"l":[9]}})"},
        {"u8 a; struct { u8 b; } align(32) s;", "01 000000 02", R"({"a":1,"s":{"b":2}})"},
        {"u8 a; u8 _a; u8 __b;", "01 02 03", R"({"a":1,"_a":2,"_b":3})"},
        {"integer { size = 72; } wide;", "010203040506070809", R"({"wide":[1,2,3,4,5,6,7,8,9]})"},
    };
    for (const TypeCase& test : cases) {
        expect_fields(tsdl_with(test.declaration), test);
    }
}

TEST(Tsdl, ANameInEveryContextIsShownOnceForEach) {
    const Outcome outcome = print_raw_trace(
        "trace { byte_order = le; }; typealias struct { integer { size = 8; } n; } := scope;"
        "stream { packet.context := scope; event.context := scope; };"
        "event { name = e; context := scope; fields := scope; };",
        "\1\2\3\4");
    EXPECT_EQ(outcome.output, R"({"name":"e","fields":{"n":4},"context":{"n":1,"n_":2,"n_2":3}})"
                              "\n");
}

TEST(Tsdl, AcceptsAByteOrderMarkAndCarriageReturns) {
    std::string metadata = "\xEF\xBB\xBF\r\n";
    for (const char letter : tsdl_with("u8 a; // comment\n")) {
        metadata += letter == '\n' ? "\r\n" : std::string{letter};
    }
    expect_fields(metadata, {"", "01", R"({"a":1})"});
}

TEST(Tsdl, RefusesBadMetadataWithItsPlace) {
    const std::pair<std::string, std::string> cases[] = {
        {"u9 a;", "metadata, line 6: the type 'u9' is not declared"},
        {"u8 a", "line 6: expected ';' but found '}'"},
        {"integer { size = 8; align = 3; } a;", "not a power of two"},
        {"u8 a[n]; u8 n;", "the event 'e' is left out: 'a' depends on 'n'"},
        {"u8 n[2]; u8 a[n];", "'a' depends on 'n'"},
        {"typealias u8 := variant v; u8 t; variant v <t> a;", "'variant v' is not a variant"},
        {"enum : u8 { a } t; variant <t> { u8 a; } v;", "a variant's selector matches no option"},
        {"", "an event takes no space"},
    };
    for (const auto& [fields, expected] : cases) {
        const Outcome outcome = print_raw_trace(tsdl_with(fields), std::string(8, '\x7f'));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_NE(outcome.errors.find(expected), std::string::npos) << outcome.errors;
    }
}

/// From pairs of a name and a field class. Apostrophes stand for quotes.
std::string ctf2_structure(const std::vector<std::string>& members) {
    std::string list;
    for (std::size_t index = 0; index < members.size(); index += 2) {
        list += std::string(index == 0 ? "" : ",") + "{'name':'" + members[index] +
                "','field-class':" + members[index + 1] + "}";
    }
    return "{'type':'structure','member-classes':[" + list + "]}";
}

std::string ctf2_fixed(const std::string& type, int bits,
                       const std::string& more = "'byte-order':'little-endian'") {
    return "{'type':'fixed-length-" + type + "','length':" + std::to_string(bits) + "," + more + "}";
}

std::string ctf2_with(const std::string& payload, const std::string& preamble = "") {
    std::string text =
        "\x1e{'type':'preamble','version':2" + preamble +
        "}\n\x1e{'type':'field-class-alias','name':'u8','field-class':" + ctf2_fixed("unsigned-integer", 8) +
        "}\n\x1e{'type':'data-stream-class'}\n" +
        "\x1e{'type':'event-record-class','name':'e','payload-field-class':" + payload + "}\n";
    std::ranges::replace(text, '\'', '"');
    return text;
}

TEST(Ctf2, DecodesEveryKindOfFieldClass) {
    const std::string by_n = "'length-field-location':{'path':['n']}";
    const std::string optional =
        "{'type':'optional','field-class':'u8','selector-field-location':{'path':['n']}";
    const std::string real = "floating-point-number";
    const std::string big = "'byte-order':'big-endian'";
    const TypeCase cases[] = {
        {ctf2_structure({"u", "{'type':'variable-length-unsigned-integer'}", "s",
                         "{'type':'variable-length-signed-integer'}"}),
         "ffffffffffffffffff01 c0bb78", R"({"u":18446744073709551615,"s":-123456})"},
        {ctf2_structure({"n", "{'type':'variable-length-unsigned-integer'}", "b",
                         "{'type':'dynamic-length-blob'," + by_n + "}"}),
         "02 0aff", R"({"n":2,"b":[10,255]})"},
        {ctf2_structure({"n", ctf2_fixed("boolean", 8), "o", optional + "}"}), "02 07",
         R"({"n":true,"o":7})"},
        {ctf2_structure({"n", "'u8'", "o", optional + ",'selector-field-ranges':[[3,4]]}"}), "02",
         R"({"n":2,"o":null})"},
        {ctf2_structure({"a", "{'type':'null-terminated-string','encoding':'utf-16le'}", "b",
                         "{'type':'static-length-string','length':12,'encoding':'utf-32be'}"}),
         "6100 e900 3dd8 00de 0000 000020ac 00000000 00000041", R"({"a":"aé😀","b":"€"})"},
        {ctf2_structure(
             {"n", "'u8'", "s", "{'type':'dynamic-length-string','encoding':'utf-16be'," + by_n + "}"}),
         "04 d800 0041",
         "{\"n\":4,\"s\":\"\xEF\xBF\xBD"
         "A\"}"},
        {ctf2_structure({"h", ctf2_fixed(real, 16), "q", ctf2_fixed(real, 128, big), "l",
                         ctf2_fixed(real, 128), "i", ctf2_fixed(real, 32)}),
         "00c1 3fff8000000000000000000000000000 00000000000000000000000000400040 000080ff",
         R"({"h":-2.5,"q":1.5,"l":2.5,"i":"-Infinity"})"},
        {ctf2_structure({"r", ctf2_fixed("unsigned-integer", 16, big + ",'bit-order':'first-to-last'"), "m",
                         ctf2_fixed("bit-map", 8, big + ",'flags':{'A':[[0,0]]}")}),
         "c000 05", R"({"r":3,"m":5})"},
        // A location can leave a structure, and pass through a variant.
        {ctf2_structure({"n", "'u8'", "v",
                         "{'type':'variant','selector-field-location':{'origin':'event-record-payload','path'"
                         ":['n']},'options':["
                         "{'selector-field-ranges':[[0,0]],'field-class':'u8'},{'selector-field-ranges':[[1,"
                         "9]],'field-class':" +
                             ctf2_fixed("unsigned-integer", 16) + "}]}",
                         "s",
                         ctf2_structure({"a",
                                         "{'type':'dynamic-length-array','element-field-class':'u8',"
                                         "'length-field-location':{'path':[null,'v']}}"})}),
         "05 0200 0809", R"({"n":5,"v":2,"s":{"a":[8,9]}})"},
        {ctf2_structure(
             {"_a", "'u8'", "b",
              "{'type':'static-length-array','length':8,'minimum-alignment':16,'element-field-class':" +
                  ctf2_fixed("boolean", 1) + "}"}),
         "01 00 81", R"({"_a":1,"b":[true,false,false,false,false,false,false,true]})"},
    };
    for (const TypeCase& test : cases) {
        expect_fields(ctf2_with(test.declaration), test);
    }
}

TEST(Ctf2, ANullAnywhereInAPathGoesToTheParent) {
    const auto with_location = [](const std::string& location) {
        const std::string text =
            "{'type':'dynamic-length-string','length-field-location':{" + location + "}}";
        return ctf2_with(ctf2_structure({"n", "'u8'", "s", ctf2_structure({"n", "'u8'", "t", text})}));
    };
    const std::string origin = "'origin':'event-record-payload',";
    for (const std::string& location :
         {origin + "'path':['s',null,'n']", std::string("'path':[null,'s',null,'n']")}) {
        expect_fields(with_location(location), {location, "02 01 6162", R"({"n":2,"s":{"n":1,"t":"ab"}})"});
    }
    expect_fields(with_location("'path':[null,'s','n']"), {"", "02 01 61", R"({"n":2,"s":{"n":1,"t":"a"}})"});
    for (const std::string& location : {origin + "'path':[null,'n']", origin + "'path':['n','s',null]",
                                        std::string("'path':[null,null,'n']")}) {
        EXPECT_EQ(print_raw_trace(with_location(location), from_hex("02 01 6162")).status, 1) << location;
    }
}

TEST(Ctf2, RefusesWhatItCannotDecode) {
    const std::string varint = ctf2_structure({"a", "{'type':'variable-length-unsigned-integer'}"});
    const std::pair<std::string, std::string> cases[] = {
        {ctf2_with(varint, ",'extensions':{'acme':{'zip':1}}"), "needs an extension of 'acme'"},
        {ctf2_with("{'type':'structure'"), "metadata, line 4: the fragment ends too early"},
        {ctf2_with("{'type':'structure',\n}"), "metadata, line 4: JSON allows no comma before '}'"},
        {ctf2_with("{'type':'structure'\n'a':1}"), "metadata, line 5: a comma or a closing '}' is missing"},
        {ctf2_with("{'type':'structure' // none\n}"), "line 4: JSON has no comments"},
        {ctf2_with("{type:'structure'}"), "expected a key in double quotes"},
        {ctf2_with("{'type' 'structure'}"), "expected a colon"},
        {ctf2_with("{'type':“structure”}"), "not typographic ones"},
        {ctf2_with("{'type':'structure}"), "lacks its closing quote"},
        {ctf2_with("{'type':None}"), "expected a value"},
        {ctf2_with("{'length':0x10}"), "a plain decimal number"},
        {ctf2_with("{}} {"), "start a new fragment with the byte 0x1E"},
        {ctf2_with(varint).substr(1), "after the byte 0x1E, which is missing"},
        {ctf2_with(ctf2_structure({"a", "'u9'"})), "the alias \"u9\" is not declared"},
        {ctf2_with(ctf2_structure({"a", "{'type':'static-length-blob','length':1e30}"})),
         "'length' must be a whole number"},
        {ctf2_with(ctf2_structure({"a", "{'type':null}"})), "'type' must be a string, but is null"},
        {ctf2_with(varint), "has over 64 bits"},
    };
    for (const auto& [metadata, expected] : cases) {
        const Outcome outcome = print_raw_trace(metadata, from_hex("ffffffffffffffffff7f"));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_NE(outcome.errors.find(expected), std::string::npos) << outcome.errors;
    }
}

TEST(CtfClock, ConvertsCyclesExactly) {
    std::mt19937_64 random(4);
    for (const std::uint64_t frequency :
         {1ULL, 32'768ULL, 1'000'000'000ULL, 2'599'999'873ULL, 40'000'000'000ULL}) {
        const ctf::CycleConverter convert(
            {.frequency = frequency, .offset_seconds = 1'700'000'000, .offset_cycles = -7});
        for (int round = 0; round < 10'000; ++round) {
            const std::uint64_t cycles = 7 + random() % (frequency * 100'000'000);
            ASSERT_EQ(convert(cycles),
                      static_cast<std::int64_t>(__int128_t{cycles - 7} * 1'000'000'000 / frequency) +
                          1'700'000'000'000'000'000);
        }
    }
}

TEST(CtfClock, NarrowTimestampsAndCountersWrap) {
    const Outcome outcome = print_raw_trace(R"(/* CTF 1.8 */
        typealias integer { size = 8; } := u8;
        trace { byte_order = le; };
        stream { packet.context := struct { u8 packet_size; u8 events_discarded; u8 core; };
                 event.header := struct { u8 timestamp; }; };
        event { name = e; };)",
                                            from_hex("28 fa 01 f0 05  20 04 02 04"));
    EXPECT_EQ(outcome.output, R"({"time":0,"name":"braid:lost","fields":{"count":250}}
{"time":240,"name":"e","fields":{},"context":{"core":1}}
{"time":261,"name":"e","fields":{},"context":{"core":1}}
{"time":261,"name":"braid:lost","fields":{"count":10}}
{"time":516,"name":"e","fields":{},"context":{"core":2}}
)");
}

TEST(CtfClock, AnEventOfZerosAtAWrapIsNoDamage) {
    const std::string metadata = R"(/* CTF 1.8 */
        trace { byte_order = le; };
        stream { event.header := struct { integer { size = 8; } timestamp; }; };
        event { name = e; fields := struct { integer { size = 64; } a[4]; }; };)";
    const std::string zeros(32, '\0');
    const std::string stream = "\x80" + zeros + '\0' + zeros + "\x05" + zeros;
    const Outcome sound = print_raw_trace(metadata, stream);
    EXPECT_EQ(sound.errors, "");
    EXPECT_NE(sound.output.find(R"({"time":261,)"), std::string::npos) << sound.output;
    EXPECT_EQ(print_raw_trace(metadata, stream + std::string(330, '\0')).errors, "");
    const Outcome wiped = print_raw_trace(metadata, stream + std::string(2000, '\0') + "\x07");
    EXPECT_EQ(wiped.output, sound.output);
    EXPECT_NE(wiped.errors.find("offset 99: there are zeros"), std::string::npos) << wiped.errors;
}

}  // namespace
}  // namespace braid::test
