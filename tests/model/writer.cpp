#include "writer.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <linux/perf_event.h>

#include <ctime>

#include "simulate/perf_layout.hpp"
#include "support/files.hpp"

namespace braid::test::model {
namespace {

using simulate::ByteWriter;

constexpr std::uint64_t program_size = 0x2000;

std::string build_id_of(int program) {
    return std::string(20, static_cast<char>(0xa1 + program));
}

/// An ELF file with a build ID and symbols, whose addresses are its offsets.
std::string elf_of(int program) {
    constexpr std::uint64_t note_at = 0x100, symbols_at = 0x200, names_at = 0x400, sections_at = 0x800;
    ByteWriter names;
    ByteWriter symbols = ByteWriter().padded("", sizeof(Elf64_Sym));
    const auto named = [&](std::string_view name) {
        const std::size_t offset = names.size();
        names.string(name);
        return offset;
    };
    named("");
    for (Code code{program, 0}; code.function < std::ssize(function_names); ++code.function) {
        symbols.u32(named(code.name())).u8(STT_FUNC).u8(0).u16(1).u64(code.address()).u64(0x100);
    }
    const ByteWriter note =
        ByteWriter().u32(4).u32(20).u32(NT_GNU_BUILD_ID).string("GNU").add(build_id_of(program));
    ByteWriter sections = ByteWriter().padded("", sizeof(Elf64_Shdr));
    const auto section = [&](std::size_t name, int type, int flags, std::uint64_t at, std::uint64_t size) {
        const bool has_symbols = type == SHT_SYMTAB;
        sections.u32(name).u32(type).u64(flags).u64(flags != 0 ? at : 0).u64(at).u64(size);
        sections.u32(has_symbols ? 4 : 0)
            .u32(has_symbols ? 5 : 0)
            .u64(4)
            .u64(has_symbols ? sizeof(Elf64_Sym) : 0);
    };
    section(named(".text"), SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 0x1000, 0x1000);
    section(named(".note.gnu.build-id"), SHT_NOTE, SHF_ALLOC, note_at, note.size());
    section(named(".symtab"), SHT_SYMTAB, 0, symbols_at, symbols.size());
    const std::size_t last_name = named(".strtab");
    section(last_name, SHT_STRTAB, 0, names_at, names.size());

    ByteWriter file;
    file.padded("\177ELF\2\1\1", EI_NIDENT).u16(ET_DYN).u16(EM_X86_64).u32(1).u64(0).u64(64).u64(sections_at);
    file.u32(0).u16(64).u16(56).u16(2).u16(64).u16(5).u16(4);
    file.u32(PT_LOAD).u32(PF_R | PF_X).u64(0).u64(0).u64(0).u64(program_size).u64(program_size).u64(0x1000);
    file.u32(PT_NOTE)
        .u32(PF_R)
        .u64(note_at)
        .u64(note_at)
        .u64(note_at)
        .u64(note.size())
        .u64(note.size())
        .u64(4);
    file.align(note_at).add(note.bytes()).align(symbols_at).add(symbols.bytes()).align(names_at);
    return file.add(names.bytes()).align(sections_at).add(sections.bytes()).align(program_size).bytes();
}

class RecordingWriter {
public:
    RecordingWriter(const History& history, const Recorded& recorded, std::string programs)
        : history_(history), recorded_(recorded), programs_(std::move(programs)) {}

    void write(const std::string& folder) {
        const std::string events = folder + "/events/0/";
        write_file(events + "metadata", metadata());
        std::map<int, std::string> streams;
        for (const Packet& packet : recorded_.packets) {
            std::string content;
            for (const Record& record : packet.records) {
                content += event(record);
            }
            streams[packet.stream] +=
                packet_of(2 + packet.stream, packet.records.front().time, packet.records.back().time,
                          packet.records.front().life, 0, content);
        }
        for (const auto& [number, bytes] : streams) {
            write_file(events + "stream-" + std::to_string(number), bytes);
        }
        write_file(events + "stream-clock", clock_stream());
        if (!recorded_.losses.empty()) write_file(events + "stream-lost", loss_stream());
        if (!recorded_.rule_changes.empty()) write_file(folder + "/rule-changes.tsv", rule_changes());
        write_file(folder + "/perf.data", perf_data());
    }

private:
    using Kind = Record::Kind;

    /// Each machine booted at another time.
    Moment raw(Moment time) const { return time + recorded_.boot * 100'000'000'000; }

    std::string metadata() {
        std::string text =
            fmt::format(R"(/* CTF 1.8 */
typealias integer {{ size = 16; align = 8; signed = false; }} := u16;
typealias integer {{ size = 32; align = 8; signed = false; }} := u32;
typealias integer {{ size = 64; align = 8; signed = false; }} := u64;
trace {{
    major = 1; minor = 8; byte_order = le;
    packet.header := struct {{ u32 magic; u32 stream_id; u32 stream_instance_id; }};
}};
env {{
    tracer_name = "braid"; braid_format = 1; long_size = 8; hostname = "{}";
    boot_id = "00000000-0000-4000-8000-{:012}"; pid_namespace = {};
}};
clock {{ name = braid; freq = 1000000000; offset_s = {}; absolute = true; }};
typealias integer {{ size = 64; align = 8; signed = false; map = clock.braid.value; }} := time;
typealias integer {{ size = 32; align = 8; signed = false; map = clock.braid.value; }} := time_low;
stream {{
    id = 0;
    packet.context := struct {{
        time timestamp_begin; time timestamp_end; u32 content_size; u32 packet_size; u64 events_discarded;
        u32 pid; u32 tid;
    }};
    event.header := struct {{ u16 id; time_low timestamp; }};
}};
)",
                        recorded_.hostname, recorded_.boot, recorded_.pid_namespace, epoch / 1'000'000'000);
        const auto declare = [&](const std::string& name, const std::string& role, const char* fields) {
            const std::size_t id = ids_.emplace(name, ids_.size()).first->second;
            text += fmt::format(
                "event {{ name = \"{}\"; id = {}; stream_id = 0; {} fields := struct {{ {} }}; }};\n", name,
                id, role.empty() ? "" : "model.emf.uri = \"braid:" + role + "\";", fields);
        };
        declare("braid:clock", "",
                "u64 _monotonic_raw; u64 _monotonic; u64 _boottime; u64 _realtime; u64 _uncertainty;");
        declare("app:tick", "event", "");
        declare("function:begin", "function_begin", "u64 _address;");
        declare("function:end", "function_end", "u64 _address;");
        for (const std::string name : scope_names) {
            declare("span:" + name + ":begin", "span_begin", "u32 _pick;");
            declare("span:" + name + ":end", "span_end", "");
        }
        for (const std::string name : async_names) {
            declare("span:" + name + ":begin", "async_begin", "u64 _id; u32 _pick;");
            declare("span:" + name + ":end", "async_end", "u64 _id;");
        }
        return text;
    }

    std::string event(const Record& record) const {
        constexpr std::size_t unknown_id = 999;
        ByteWriter bytes;
        bytes.u16(record.is_ruined ? unknown_id : ids_.at(event_name(history_, record))).u32(record.time);
        if (record.kind == Kind::tick) return bytes.bytes();
        const TrueSpan& span = history_.spans[record.subject];
        if (span.kind == TrueSpan::Kind::function)
            return bytes.u64(record.base + span.code.address()).bytes();
        if (span.kind == TrueSpan::Kind::async) bytes.u64(span.id);
        if (record.kind == Kind::begin) bytes.u32(span.is_picked);
        return bytes.bytes();
    }

    std::string packet_of(int stream, Moment begin, Moment end, int life, int discarded,
                          const std::string& content) const {
        const std::size_t bits = 8 * (52 + content.size());
        const Life who = life == none ? Life() : history_.lives[life];
        ByteWriter bytes = ByteWriter().u32(0xc1fc1fc1).u32(0).u32(stream).u64(begin).u64(end);
        return bytes.u32(bits).u32(bits).u64(discarded).u32(who.pid).u32(who.tid).add(content).bytes();
    }

    std::string clock_stream() const {
        std::string stream;
        for (const Moment time : recorded_.clock_samples) {
            ByteWriter sample = ByteWriter().u16(0).u32(time).u64(raw(time)).u64(raw(time)).u64(raw(time));
            stream += packet_of(0, time, time, none, 0, sample.u64(epoch + time).u64(0).bytes());
        }
        return stream;
    }

    std::string loss_stream() const {
        const LossMark& first = recorded_.losses.front();
        std::string stream = packet_of(1, first.time, first.time, first.life, 0, "");
        int discarded = 0;
        for (const LossMark& mark : recorded_.losses) {
            stream += packet_of(1, mark.time, mark.time, mark.life, discarded += mark.count, "");
        }
        return stream;
    }

    std::string rule_changes() const {
        std::string text;
        bool is_on = true;
        for (const Moment time : recorded_.rule_changes) {
            is_on = !is_on;
            for (const char* glob : {"span:*", "function:*"}) {
                text += fmt::format("{}\t{}\t{}\t{}\n", raw(time), raw(time) + 1,
                                    is_on ? "enable" : "disable", glob);
            }
        }
        return text;
    }

    std::string perf_data() const {
        constexpr std::uint64_t fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                         PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                                         PERF_SAMPLE_CALLCHAIN;
        // sample_id_all, use_clockid and context_switch
        constexpr std::uint64_t flags = 1 << 18 | 1 << 25 | 1 << 26;
        simulate::PerfLayout layout;
        for (const int config : {PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_PAGE_FAULTS}) {
            ByteWriter attribute =
                ByteWriter().u32(PERF_TYPE_SOFTWARE).u32(128).u64(config).u64(1).u64(fields);
            attribute.u64(0).u64(flags).padded("", 44).u32(CLOCK_MONOTONIC_RAW).align(128);
            layout.attributes.push_back(attribute.bytes());
        }
        std::string bytes = layout.pipe_start();
        for (const Record& record : recorded_.kernel) {
            bytes += perf_record(layout, record);
        }
        return bytes;
    }

    std::string perf_record(const simulate::PerfLayout& layout, const Record& record) const {
        const Life& life = history_.lives[record.life];
        const std::string ids = ByteWriter().u32(life.pid).u32(life.tid).bytes();
        const auto sideband = [&](int type, int misc, ByteWriter body, const Life& author) {
            body.u32(author.pid).u32(author.tid).u64(raw(record.time)).u64(record.cpu).u64(layout.first_id);
            return layout.record(type, misc, body.bytes());
        };
        ByteWriter body;
        switch (record.kind) {
            case Kind::fork:
            case Kind::exit: {
                const bool is_fork = record.kind == Kind::fork;
                const Life parent = is_fork ? history_.lives[record.subject] : Life{"", 1, 1};
                body.u32(life.pid).u32(parent.pid).u32(life.tid).u32(parent.tid).u64(raw(record.time));
                return sideband(is_fork ? PERF_RECORD_FORK : PERF_RECORD_EXIT, 0, body,
                                is_fork ? parent : life);
            }
            case Kind::name:
            case Kind::exec:
                return sideband(PERF_RECORD_COMM, record.kind == Kind::exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
                                body.add(ids).text(life.name), life);
            case Kind::map:
                body.add(ids)
                    .u64(record.base)
                    .u64(program_size)
                    .u64(0)
                    .u32(20)
                    .add(build_id_of(record.subject));
                body.u32(5).u32(2).text(programs_ + program_names.at(record.subject));
                return sideband(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID,
                                body, life);
            case Kind::switch_in:
                return sideband(PERF_RECORD_SWITCH, 0, body, life);
            case Kind::sleep:
                return sideband(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, body, life);
            case Kind::preempt:
                return sideband(PERF_RECORD_SWITCH,
                                PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, body,
                                life);
            default:
                const auto inside = [&](const Code& code) {
                    return record.base + code.address() + 8 + record.period % 64;
                };
                body.u64(layout.first_id + record.subject).u64(inside(record.stack.front())).add(ids);
                body.u64(raw(record.time)).u64(record.cpu).u64(record.period);
                body.u64(1 + record.stack.size()).u64(PERF_CONTEXT_USER);
                for (const Code& code : record.stack) {
                    body.u64(inside(code));
                }
                return layout.record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, body.bytes());
        }
    }

    const History& history_;
    const Recorded& recorded_;
    std::string programs_;
    std::map<std::string, std::size_t> ids_;
};

}  // namespace

std::string event_name(const History& history, const Record& record) {
    if (record.kind == Record::Kind::tick) return "app:tick";
    const TrueSpan& span = history.spans[record.subject];
    return (span.kind == TrueSpan::Kind::function ? "function" : "span:" + span.text()) +
           (record.kind == Record::Kind::begin ? ":begin" : ":end");
}

std::string describe(const History& history) {
    constexpr std::array kinds{"",    "",     "",   "fork",  "name",    "exec",
                               "map", "exit", "in", "sleep", "preempt", "sample"};
    std::string text;
    for (const Recorded& recorded : history.recordings) {
        std::map<Moment, std::string> lines;
        const auto add = [&](const Record& record, const std::string& what) {
            const Life& life = history.lives[record.life];
            lines[record.time] += fmt::format(" {} {}/{} {}", life.name, life.pid, life.tid, what);
        };
        for (const Record& record : recorded.kernel) {
            add(record, kinds.at(static_cast<std::size_t>(record.kind)));
        }
        for (const Packet& packet : recorded.packets) {
            for (const Record& record : packet.records) {
                add(record, event_name(history, record) + (record.is_ruined ? ", ruined" : ""));
            }
            lines[packet.records.front().time] +=
                fmt::format(", starts a packet of stream-{}", packet.stream);
        }
        for (const LossMark& mark : recorded.losses) {
            add({.time = mark.time, .life = mark.life}, fmt::format("lost {}", mark.count));
        }
        for (const Moment time : recorded.clock_samples) {
            lines[time] += " clock sample";
        }
        for (const Moment time : recorded.rule_changes) {
            lines[time] += " rule change";
        }
        text += fmt::format("{}, boot {}, namespace {}\n", recorded.hostname, recorded.boot,
                            recorded.pid_namespace);
        for (const auto& [time, line] : lines) {
            text += fmt::format("{:10}{}\n", time, line);
        }
    }
    return text;
}

std::vector<std::string> write_history(const History& history, const std::string& folder) {
    for (int program = 0; program < std::ssize(program_names); ++program) {
        write_file(folder + "/" + program_names.at(program), elf_of(program));
    }
    std::vector<std::string> paths;
    for (const Recorded& recorded : history.recordings) {
        paths.push_back(folder + "/recording-" + std::to_string(paths.size()));
        RecordingWriter(history, recorded, folder + "/").write(paths.back());
    }
    return paths;
}

}  // namespace braid::test::model
