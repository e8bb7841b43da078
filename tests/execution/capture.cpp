#include "capture.hpp"

#include <linux/perf_event.h>
#include <unistd.h>

#include <sstream>
#include <utility>

#include "simulate/perf_layout.hpp"
#include "simulate/trace_unit.hpp"
#include "symbols/code_layout.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/symbol_table.hpp"

namespace braid::test {
namespace {

using simulate::ByteWriter;

std::uint64_t address_of_place(const std::string& place) {
    if (place.starts_with("0x")) return std::stoull(place, nullptr, 16);
    const std::map<std::string, std::uint64_t> in_module = {{"read_device", 0}, {"read_1", 4}, {"read_2", 8}};
    if (in_module.contains(place)) return module_base + in_module.at(place);
    static const symbols::ElfFile files[] = {symbols::ElfFile(flow_program("program")),
                                             symbols::ElfFile(flow_program("other")),
                                             symbols::ElfFile(flow_program("kcore"))};
    static const symbols::SymbolTable tables[] = {
        symbols::SymbolTable(files[0]), symbols::SymbolTable(files[1]), symbols::SymbolTable(files[2])};
    if (place.starts_with("stub_"))
        return program_base + symbols::find_stubs(files[0]).at(0).address + 4 * std::stoull(place.substr(5));
    if (place.starts_with("library/"))
        return library_base + tables[1].address_of(place.substr(8)).value_or(0);
    if (const auto in_kernel = tables[2].address_of(place)) return *in_kernel;
    const auto linked = tables[place.starts_with("other/")].address_of(place.substr(place.find('/') + 1));
    if (!linked) throw std::invalid_argument("no label " + place);
    return program_base + *linked;
}

ByteWriter& add_address(ByteWriter& packets, std::uint8_t header, const std::string& place) {
    const std::uint64_t address = address_of_place(place);
    return packets.number(header, 1)
        .number(address >> 2 & 0x7f, 1)
        .number(address >> 9 & 0x7f, 1)
        .number(address >> 16, 6);
}

}  // namespace

bool has_flow_programs() {
    return access(flow_program("program").c_str(), F_OK) == 0;
}

std::string flow_program(const std::string& name) {
    return build_path("tests/execution/" + name);
}

std::string etm4(std::string_view words) {
    ByteWriter packets;
    std::uint32_t id = 100;
    bool is_vmid = false;
    std::istringstream stream{std::string(words)};
    for (std::string word; stream >> word;) {
        const std::string verb = word.substr(0, word.find(':'));
        const std::string value = word.substr(word.find(':') + 1);
        if (verb == "sync") {
            packets.u64(0).u32(0x80000000).number(0x0001, 2);
        } else if (verb == "on" || verb == "in") {
            const unsigned level = address_of_place(value) >> 63 ? 1 + is_vmid : 0;
            if (verb == "on") packets.number(0x04, 1);
            add_address(packets, 0x85, value).number((is_vmid ? 0x70 : 0xb0) | level, 1).u32(id);
        } else if (verb == "svc") {
            add_address(packets.number(0x0506, 2), 0x9d, value);
        } else if (verb == "tid" || verb == "vmid") {
            id = std::stoul(value);
            is_vmid = verb == "vmid";
        } else if (verb == "time") {
            packets.number(0x02, 1);
            for (unsigned shift = 0; shift < 56; shift += 7) {
                packets.number(std::stoull(value) >> shift | 0x80, 1);
            }
            packets.number(0, 1);
        } else if (verb == "eret" || verb == "overflow") {
            verb == "eret" ? packets.number(0x07, 1) : packets.number(0x0500, 2);
        } else if (word[0] == '>') {
            add_address(packets, 0x9d, word.substr(1));
        } else {
            for (const char outcome : word) {
                packets.number(outcome == 'E' ? 0xf7 : 0xf6, 1);
            }
        }
    }
    return packets.bytes();
}

std::string framed(std::uint8_t id, const std::string& bytes) {
    std::vector<std::uint8_t> frames;
    simulate::add_frames(frames, id, as_bytes(bytes));
    return std::string(as_text(frames));
}

EtmFile::EtmFile(const Options& options) : per_thread_(options.per_thread) {
    constexpr std::uint64_t sample_id_all = 1 << 18;
    ByteWriter attribute;
    attribute.u32(8).u32(64).u64(0).u64(1).u64(PERF_SAMPLE_TID |
                                               (per_thread_ ? 0 : PERF_SAMPLE_TIME | PERF_SAMPLE_CPU));
    attribute.u64(0).u64(sample_id_all).u64(0).u64(0);
    bytes = simulate::PerfLayout{.attributes = {attribute.bytes()}}.pipe_start();

    ByteWriter info;
    info.u64(3).u64(options.version).u64(8ULL << 32 | 2).u64(0);
    for (std::uint64_t number = 0; number < 2; ++number) {
        const std::uint64_t id = (0x10 + 2 * number) | (options.version == 2 ? 1U << 31 : 0);
        std::vector<std::uint64_t> words = {
            options.configuration, id, 0x28000ea1, 0x4100f422, 0x20001088, 0, 0xcc};
        if (options.magic >> 60 == 3) words = {options.configuration, id, 0x344008f2, 0x410cf250};
        if (options.magic >> 60 == 5) words.push_back(0x47705a13);
        // A later perf may add words.
        if (options.version != 0 && options.magic >> 60 != 3)
            words.insert(words.end(), {options.timestamp_source, 77});
        info.u64(options.magic).u64(number);
        if (options.version != 0) info.u64(words.size());
        for (const std::uint64_t word : words) {
            info.u64(word);
        }
    }
    add(70, info);
}

EtmFile& EtmFile::add(std::uint32_t type, ByteWriter body, std::uint16_t misc) {
    if (type < 64) body.u32(pid).u32(tid);
    if (type < 64 && !per_thread_) body.u64(std::exchange(time, time + 1000)).u64(cpu);
    bytes += simulate::PerfLayout().record(type, misc, body.bytes());
    return *this;
}

EtmFile& EtmFile::start(const std::string& program, const std::string& path) {
    add(PERF_RECORD_COMM, ByteWriter().u32(pid).u32(tid).text(program), PERF_RECORD_MISC_COMM_EXEC);
    return map(path.empty() ? flow_program(program) : path, program_base, program);
}

EtmFile& EtmFile::map(const std::string& path, std::uint64_t address, const std::string& build_id_of) {
    const std::string digits =
        build_id_of.empty() ? "" : symbols::ElfFile(flow_program(build_id_of)).build_id();
    ByteWriter body;
    body.u32(pid).u32(tid).u64(address).u64(0x1000).u64(0).u32(digits.size() / 2);
    for (std::size_t index = 0; index < 40; index += 2) {
        body.number(digits.empty() ? 0 : std::stoul(digits.substr(index, 2), nullptr, 16), 1);
    }
    return add(PERF_RECORD_MMAP2, body.u32(5).u32(2).text(path),
               PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID);
}

EtmFile& EtmFile::map_kernel(const std::string& name, std::uint64_t address, std::uint64_t size,
                             std::uint64_t offset) {
    return add(PERF_RECORD_MMAP,
               ByteWriter().u32(UINT32_MAX).u32(0).u64(address).u64(size).u64(offset).text(name),
               PERF_RECORD_MISC_KERNEL);
}

EtmFile& EtmFile::fork(std::uint32_t child, bool is_thread) {
    return add(PERF_RECORD_FORK,
               ByteWriter().u32(is_thread ? pid : child).u32(pid).u32(child).u32(tid).u64(time));
}

EtmFile& EtmFile::announce(std::uint64_t position, std::uint64_t size, std::uint64_t flags) {
    return add(PERF_RECORD_AUX, ByteWriter().u64(position).u64(size).u64(flags));
}

EtmFile& EtmFile::save(std::uint64_t position, const std::string& trace) {
    const std::size_t padding = -trace.size() % 8;
    add(71, ByteWriter()
                .u64(trace.size() + padding)
                .u64(position)
                .u64(0)
                .u32(cpu)
                .u32(tid)
                .u32(per_thread_ ? UINT32_MAX : cpu)
                .u32(0));
    bytes.append(trace).append(padding, '\0');
    return *this;
}

EtmFile& EtmFile::trace(const std::string& trace, std::uint64_t flags) {
    std::uint64_t& head = heads_[per_thread_ ? tid : cpu];
    announce(head, trace.size(), flags).save(head, trace);
    head += trace.size();
    return *this;
}

std::string json_field(const std::string& line, const std::string& key) {
    const std::size_t found = line.find('"' + key + "\":");
    if (found == std::string::npos) return "";
    const std::string rest = line.substr(found + key.size() + 3);
    return rest[0] == '"' ? rest.substr(1, rest.find('"', 1) - 1) : rest.substr(0, rest.find_first_of(",}"));
}

std::string show_calls(const std::string& output) {
    std::map<std::string, std::string> threads;
    for (const std::string& line : split_lines(output)) {
        std::string& text = threads[json_field(line, "tid")];
        const std::string name = json_field(line, "name");
        const std::string entry = json_field(line, "entry");
        if (name != "return" && !text.empty() && text.back() != '(') text += ' ';
        if (name == "call") {
            text += !json_field(line, "partial").empty() ? "?"
                    : entry == "tail_call"               ? "^"
                    : entry == "exception"               ? "!"
                                                         : "";
            text += json_field(line, "function");
        }
        text += name == "call" ? "(" : name == "return" ? ")" : "#";
    }
    std::string shown;
    for (const auto& [tid, text] : threads) {
        shown.append(shown.empty() ? "" : "  ").append(tid).append(": ").append(text);
    }
    return shown;
}

}  // namespace braid::test
