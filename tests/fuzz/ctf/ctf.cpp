#include <algorithm>

#include "formats/ctf/trace.hpp"
#include "fuzz/ctf/digest.hpp"
#include "fuzz/model.hpp"
#include "fuzz/target.hpp"
#include "support/ctf_sample.hpp"
#include "timeline/merge.hpp"

namespace braid::fuzz {
namespace {

using test::from_hex;

struct CtfSeed {
    std::string metadata;
    std::string stream;
};

/// As braid writes it, with each role that the reader treats apart.
CtfSeed native_seed() {
    test::CtfSample sample("tracer_name = \"braid-export\";");
    sample.declare("plain", "u32 n; f64 x; u8 fixed[2];");
    sample.declare(
        "mixed",
        "u8 n; enum : u8 { a, b = 1 ... 9 } t; string s; u16 list[n]; integer { size = 3; } bits[n]; "
        "variant <t> { f32 a; struct { u8 k; u8 in[k][n]; } b; } v;");
    sample.declare("mark:%d of %*s", "i32 arg1; i32 arg2; string arg3;", "braid:mark");
    sample.declare("braid:call:begin", "string function; u8 binary; u64 depth;", "braid:function_begin");
    sample.declare("braid:call:end", "string function; u8 binary; u64 depth;", "braid:function_end");
    sample.declare("span:a:begin", "", "braid:span_begin");
    sample.declare("span:a:end", "", "braid:span_end");
    sample.declare("braid:lost", "", "braid:lost");
    sample.declare("braid:switch", "string direction;", "braid:switch");
    sample.declare("braid:thread", "string name;");
    std::string events;
    unsigned id = 0;
    for (const char* payload :
         {"01000000 000000000000f03f 0102", "02 01 6100 01000200 3f 01 0506", "03000000 04000000 6100",
          "6600 00 0100000000000000", "6600 00 0100000000000000", "", "", "", "6f757400", "7400"}) {
        events += sample.event(id, 100 + id, from_hex(payload));
        ++id;
    }
    return {sample.metadata, sample.packet(100, events) + sample.packet(200, sample.event(5, 200), 101, 3)};
}

/// As LTTng writes it on a big-endian machine, with both forms of event header.
CtfSeed lttng_seed(const std::string& context, const std::string& context_bytes) {
    const std::string metadata = R"(/* CTF 1.8 */
typealias integer { size = 8; align = 8; } := u8; typedef integer { size = 32; base = x; } u32;
typealias integer { size = 64; } := unsigned long; typealias integer { size = 8; encoding = UTF8; } := char;
trace { byte_order = be; uuid = "00010203-0405-0607-0809-0a0b0c0d0e0f";
    packet.header := struct { u32 magic; u8 uuid[16]; u8 stream_id; u8 stream_instance_id; }; };
env { tracer_name = "lttng-ust"; two = 2; vpid = 7; };
clock { name = monotonic; freq = 1000000000; offset_s = 5; offset = -3; };
struct header { enum : integer { size = 5; } { compact = 0 ... 30, extended = 31 } id;
    variant <id> { struct { integer { size = 27; map = clock.monotonic.value; } timestamp; } compact;
        struct { u32 id; unsigned long timestamp; } extended; } v; } align(8);
stream { id = 0; event.header := struct header;
    packet.context := struct { unsigned long timestamp_begin; u32 content_size, packet_size;
        u8 packet_seq_num; u8 events_discarded; u8 cpu_id; )" +
                                 context + R"(};
event { name = "a\x62"; id = 0; loglevel = 3; fields := struct { u8 _n; char _s[env.two]; }; };
event { name = wide; id = 40; context := struct { u8 _n; };
    fields := struct { u32 low:3; u32 high:29; struct { } none[event.context._n]; integer { size = 72; } big;
        floating_point { exp_dig = 5; mant_dig = 11; } half; char text[_n]; }; };)";
    const std::string events = from_hex("00000065" + context_bytes + "01 6162 f8 00000028 0000000000000066" +
                                        context_bytes + "02 00000009 000102030405060708 3c00 6162");
    const auto packet = [&](const std::string& begin, const std::string& counters) {
        const std::string bits = test::integer_bytes((41 + events.size()) * 8, 4, std::endian::big);
        return from_hex("c1fc1fc1 000102030405060708090a0b0c0d0e0f 00 01" + begin) + bits + bits +
               from_hex(counters) + events;
    };
    return {metadata, packet("0000000000000064", "00 00 01") + packet("0000000000000065", "02 05 01")};
}

CtfSeed json_seed() {
    std::string metadata = R"(@{'type':'preamble','version':2}
@{'type':'field-class-alias','name':'u8','field-class':
  {'type':'fixed-length-unsigned-integer','length':8,'byte-order':'little-endian','mappings':{'one':[[1,1]]}}}
@{'type':'trace-class','environment':{'a':1}}
@{'type':'clock-class','id':'c','frequency':3,'origin':'unix-epoch','offset-from-origin':{'seconds':-1,'cycles':2}}
@{'type':'data-stream-class','default-clock-class-id':'c','packet-context-field-class':{'type':'structure',
  'member-classes':[{'name':'size','field-class':{'type':'variable-length-unsigned-integer','roles':['packet-total-length']}},
  {'name':'note','field-class':{'type':'null-terminated-string','encoding':'utf-16le'}}]},
  'event-record-header-field-class':{'type':'structure','member-classes':[
  {'name':'t','field-class':{'type':'variable-length-unsigned-integer','roles':['default-clock-timestamp']}}]}}
@{'type':'event-record-class','name':'e','attributes':{'x':{'log-level':'info'}},'payload-field-class':{'type':'structure','member-classes':[
  {'name':'n','field-class':'u8'},{'name':'s','field-class':{'type':'variable-length-signed-integer'}},
  {'name':'o','field-class':{'type':'optional','selector-field-location':{'path':['n']},'field-class':
    {'type':'fixed-length-floating-point-number','length':128,'byte-order':'big-endian'}}},
  {'name':'a','field-class':{'type':'dynamic-length-array','length-field-location':{'origin':'event-record-payload','path':['n']},
    'element-field-class':{'type':'variant','selector-field-location':{'path':['s']},'options':[
    {'selector-field-ranges':[[-9,0]],'field-class':{'type':'static-length-string','length':4,'encoding':'utf-32be'}},
    {'selector-field-ranges':[[1,4]],'field-class':{'type':'dynamic-length-blob','length-field-location':{'path':['s']}}},
    {'selector-field-ranges':[[5,9]],'field-class':{'type':'fixed-length-bit-map','length':8,'byte-order':'big-endian',
      'bit-order':'first-to-last','flags':{'A':[[0,2]]}}}]}}}]}}
)";
    std::ranges::replace(metadata, '\'', '"');
    std::ranges::replace(metadata, '@', '\x1e');
    return {metadata,
            from_hex("9002 3dd800de0000 05 01 7f 3fff8000000000000000000000000000 000020ac 060002")};
}

const std::vector<CtfSeed>& ctf_seeds() {
    static const std::vector<CtfSeed> seeds = {
        native_seed(), lttng_seed("}; ", ""),
        lttng_seed("}; event.context := struct { u8 _vtid; char _procname[2]; u8 _n; }; ", "09 7800 00"),
        json_seed()};
    return seeds;
}

/// Two packets (CTF 1.8, section 7.1).
std::string packetised(const std::string& text) {
    std::string file;
    for (const std::string& part : {text.substr(0, 99), text.substr(99)}) {
        const std::string bits = test::integer_bytes((37 + part.size()) * 8, 4);
        file.append(from_hex("571dd175")).append(20, '\0').append(bits).append(bits);
        file.append(from_hex("000000 0108")).append(part);
    }
    return file;
}

const Target metadata_target(
    "ctf-metadata",
    [](Bytes input) {
        formats::Context context{.warnings = timeline::Warnings({})};
        ctf::TraceFiles files;
        for (const CtfSeed& seed : ctf_seeds()) {
            files.streams.push_back({"stream", as_bytes(seed.stream)});
        }
        const ctf::Trace trace(ctf::read_metadata("metadata", input, context.warnings), files, context);
        digest(*timeline::merge(trace.streams()), 500);
        analyse(trace.sources(), context);
    },
    [] {
        Seeds seeds = {packetised(ctf_seeds()[1].metadata),
                       "trace { byte_order = le; }; event { fields := struct { string s; }; };"};
        for (const CtfSeed& seed : ctf_seeds()) {
            seeds.push_back(seed.metadata);
        }
        return seeds;
    });

/// The first byte picks the metadata, and how the rest is laid out in files.
void read_ctf_stream(Bytes input) {
    static formats::Context declared{.warnings = timeline::Warnings({})};
    static const auto traces = [] {
        std::vector<std::shared_ptr<ctf::TraceData>> compiled;
        for (const CtfSeed& seed : ctf_seeds()) {
            ctf::Metadata metadata =
                ctf::read_metadata("metadata", as_bytes(seed.metadata), declared.warnings);
            compiled.push_back(std::make_shared<ctf::TraceData>(
                ctf::TraceData{ctf::compile(metadata, "metadata", declared)}));
        }
        require(!declared.warnings.found_damage(), "the seeds' metadata is sound");
        return compiled;
    }();
    if (input.empty()) return;
    const auto& trace = traces[input[0] % traces.size()];
    const ctf::NamedBytes file{"stream", input.subspan(1)};
    formats::Context context{.warnings = timeline::Warnings({})};
    if (input[0] < 0xF8) {
        // A stream may go on in a second file.
        const std::vector files(input[0] / 0x80 + 1, &file);
        return read_thrice(*ctf::read_events(trace, files, 8, context));
    }
    // Seeking bisects only in a long file.
    const std::string part = std::string(as_text(file.bytes)) + std::string(100'000, '\0');
    const std::string whole = part + part + part + part;
    const ctf::NamedBytes long_file{"stream", as_bytes(whole)};
    const auto stream = ctf::read_events(trace, {&long_file}, 8, context);
    stream->seek(digest(*stream, 1).last_time);
    digest(*stream, 1);
}

const Target stream_target("ctf-stream", read_ctf_stream, [] {
    Seeds seeds = {'\xF8' + ctf_seeds()[0].stream};
    for (const CtfSeed& seed : ctf_seeds()) {
        seeds.push_back(static_cast<char>(seeds.size() - 1) + seed.stream);
    }
    return seeds;
});

}  // namespace
}  // namespace braid::fuzz
