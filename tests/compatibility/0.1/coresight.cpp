// All of <braid/coresight.hpp> and its parts, on a few bytes of ETMv4.
#include <braid/coresight.hpp>
#include <braid/coresight/config.hpp>
#include <braid/coresight/decoder.hpp>
#include <braid/coresight/element.hpp>
#include <braid/coresight/frames.hpp>
#include <braid/coresight/instruction.hpp>
#include <braid/coresight/memory.hpp>
#include <braid/coresight/packet.hpp>

#include <algorithm>

#include "check.h"

namespace {

using namespace braid::coresight;
using Octets = std::vector<std::uint8_t>;
using Elements = std::vector<Element>;

static_assert([] {
    using enum Protocol;
    return count_from_zero(etm3, ptm, etm4, ete, stm, itm);
}());
static_assert([] {
    using enum Profile;
    return count_from_zero(application, real_time, microcontroller);
}());
static_assert([] {
    using enum Framing;
    return count_from_zero(none, aligned, tpiu, dstream, swo);
}());
static_assert([] {
    using enum Isa;
    return count_from_zero(a32, t32, a64, thumb_ee, jazelle, unknown);
}());
static_assert([] {
    using enum InstructionType;
    return count_from_zero(other, branch, call, indirect_branch, indirect_call, function_return,
                           exception_return, instruction_barrier, data_barrier, wait, transaction_start);
}());
static_assert([] {
    using enum Security;
    return count_from_zero(secure, non_secure, root, realm);
}());
static_assert([] {
    using enum Reason;
    return count_from_zero(none, start, reset, overflow, discard, debug_exit, bad_packet, bad_speculation,
                           data_trace, conditional_trace, missing_memory, zeros, runaway, unsupported_isa,
                           empty_return_stack, untold_target, stale_return_stack);
}());
static_assert([] {
    using enum ElementKind;
    return count_from_zero(range, unknown_path, context, exception, exception_return, trace_on, no_sync,
                           end_of_trace, missing_memory, unknown_address, problem, timestamp, local_timestamp,
                           timestamp_marker, cycle_count, event, trigger, transaction_active,
                           transaction_start, transaction_commit, transaction_failure, instrumentation,
                           message, hardware_message);
}());
static_assert([] {
    using enum PacketKind;
    return count_from_zero(alignment, bad, ignore, trace_info, instruction_sync, trace_on, overflow, discard,
                           atoms, address, source_address, waypoint, q, context, exception, exception_return,
                           function_return, commit, cancel, mispredict, timestamp, timestamp_marker,
                           cycle_count, event, trigger, transaction_start, transaction_commit,
                           transaction_failure, instrumentation, version, master, channel, data, flag,
                           frequency, master_error, global_error, hardware_data, local_timestamp,
                           global_timestamp_low, global_timestamp_high, extension);
}());
static_assert([] {
    using enum Element::Flag;
    return are_bits_from_zero(taken, conditional, exchanges, has_cycles, has_address, at_branch_target,
                              implied, has_timestamp, has_master, marked, is_trigger, is_frequency,
                              master_error, global_error, after_overflow, compares);
}());
static_assert([] {
    using enum Packet::Flag;
    return are_bits_from_zero(has_address, has_context, has_cycles, has_timestamp, has_exception, cancels,
                              at_branch_target, address_follows, cycle_per_atom, changes_isa, marked,
                              high_bits_follow);
}());
static_assert(are_bits_from_zero(Space::el1_secure, Space::el1_non_secure, Space::el2_non_secure, Space::el3,
                                 Space::el2_secure, Space::el1_realm, Space::el2_realm, Space::root));
static_assert((Space::secure | Space::non_secure | Space::realm | Space::root) == Space::any);
static_assert(source_limit == 128 && sizeof(Element) == 40 && sizeof(Packet) == 72 && sizeof(Context) == 16);
// Programs hold these themselves, so the shared library must go on agreeing with their sizes.
static_assert(sizeof(Config) == 112 && sizeof(Scope) == 20 && sizeof(Memory) == sizeof(void*) &&
              sizeof(Statistics) == 3080);
static_assert(sizeof(void*) != 8 || (sizeof(Source) == 128 && sizeof(Layout) == 32 && sizeof(Run) == 24 &&
                                     sizeof(Parallelism) == 16 && sizeof(Instruction) == 16));

// loop: nop; b.ne loop; ret
constexpr std::uint8_t code[] = {0x1F, 0x20, 0x03, 0xD5, 0xE1, 0xFF, 0xFF, 0x54, 0xC0, 0x03, 0x5F, 0xD6};
// A-sync, trace info, the address 0x1000 at non-secure EL1, the atoms E N E, and the timestamp 5.
constexpr std::uint8_t stream[] = {0,    0, 0, 0, 0, 0, 0, 0, 0, 0,    0,    0x80, 1,    1, 0,
                                   0x85, 0, 8, 0, 0, 0, 0, 0, 0, 0x31, 0xF7, 0xF6, 0xF7, 2, 5};
constexpr std::uint8_t trace_id = 0x10;
constexpr Context kernel{.context_id = 0,
                         .vmid = 0,
                         .exception_level = 1,
                         .security = Security::non_secure,
                         .is_64_bit = true,
                         .has_context_id = false,
                         .has_vmid = false};

Octets in_frames() {
    Octets frames;
    for (std::size_t first = 0; first < sizeof stream; first += 14) {
        std::uint8_t frame[16] = {trace_id << 1 | 1};
        for (std::size_t place = 1; place < 15 && first + place <= sizeof stream; ++place) {
            const std::uint8_t byte = stream[first + place - 1];
            frame[place] = place % 2 ? byte : byte & 0xFE;
            if (place % 2 == 0) frame[15] |= (byte & 1) << place / 2;
        }
        frames.insert(frames.end(), frame, frame + 16);
    }
    return frames;
}

void configure() {
    CHECK(find_protocol("ETMv4.2") == Protocol::etm4 &&
          find_protocol(name_of(Protocol::ptm)) == Protocol::ptm);
    CHECK(!Config::for_core("abacus") && Config::for_core(Config::core_names().front()));
    Config config = Config::for_core("cortex-a57").value();
    CHECK(config.protocol == Protocol::etm4 && config.profile == Profile::application);
    CHECK(!config.starts_synchronised && !config.defers_timestamps && !config.lists_idle_cycles);
    const std::pair<const char*, std::uint32_t Config::*> registers[] = {
        {"ETMCR", &Config::etmcr},           {"ETMIDR", &Config::etmidr},
        {"ETMCCER", &Config::etmccer},       {"TRCCONFIGR", &Config::trcconfigr},
        {"TRCIDR0", &Config::trcidr0},       {"TRCIDR1", &Config::trcidr1},
        {"TRCIDR2", &Config::trcidr2},       {"TRCIDR8", &Config::trcidr8},
        {"TRCDEVARCH", &Config::trcdevarch}, {"ITMTCR", &Config::itmtcr}};
    config.check_supported();
    for (const auto& [name, member] : registers) {
        CHECK(config.set_register(name, UINT32_MAX) && config.*member == UINT32_MAX);
    }
    CHECK(!config.set_register("PC", 0) && throws([&] { config.check_supported(); }));
}

void classify_and_find(const std::string& file) {
    const Instruction branch = classify(Isa::a64, 0x1004, 0x54FFFFE1);
    CHECK(is_direct(branch.type) && !is_call(branch.type) && branch.target == 0x1000 && branch.size == 4);
    CHECK(branch.conditional && !branch.exchanges && !branch.compares);
    CHECK(is_indirect(classify(Isa::a64, 0x1008, 0xD65F03C0).type));

    Memory memory;
    memory.add(0x1000, code, Scope{.spaces = Space::secure, .context_id = 7, .vmid = std::nullopt});
    memory.add_file(0x2000, file, {.spaces = Space::of(kernel)}, 1, 3);
    const Memory::Window window = memory.find(0x2001, kernel);
    CHECK(window.address == 0x2000 && window.bytes.size() == 3 && window.bytes[0] == 'E');
    CHECK(memory.find(0x1000, kernel).bytes.empty());
    CHECK(throws([&] { memory.add_file(0, "/no/such/file"); }));
}

void unpack(const Octets& frames) {
    Octets bytes;
    FrameUnpacker unpacker(Framing::none, nullptr, 3);
    unpacker = FrameUnpacker(Framing::aligned, [&](std::span<const Run> runs) {
        for (const Run& run : runs) {
            CHECK(run.source == trace_id && run.framed && run.offset(0) == run.base + run.phase);
            CHECK(bytes.empty() || !run.after_barrier);
            bytes.insert(bytes.end(), run.bytes, run.bytes + run.size);
        }
    });
    unpacker.push(frames);
    unpacker.finish();
    CHECK(bytes.size() >= sizeof stream && std::equal(stream, std::end(stream), bytes.begin()) &&
          unpacker.unassigned_bytes() == 0);
}

void list_packets(const Layout& layout, const Octets& frames) {
    std::vector<Packet> packets;
    PacketDecoder decoder(layout, [&](std::span<const Packet> batch) {
        packets.insert(packets.end(), batch.begin(), batch.end());
    });
    decoder.push(frames);
    decoder.finish();
    const Packet& address = packets.at(2);
    CHECK(address.kind == PacketKind::address && address.address == 0x1000 && address.header == 0x85);
    CHECK(address.has(Packet::has_context) && address.context == kernel && address.source == trace_id);
    CHECK(address.offset == 18 && address.isa == Isa::a32 && address.reason == Reason::none &&
          address != packets[0]);
    const Packet& atoms = packets.at(3);
    CHECK(atoms.count == 1 && atoms.value == 1 && atoms.cycles == 0 && atoms.resolved == 0);
    CHECK(packets.at(6).timestamp == 5 && name_of(packets[6].kind) == "timestamp");
}

Elements decode(const Layout& layout, const Octets& frames) {
    Elements elements;
    Decoder first(layout, [&](std::span<const Element> batch) {
        elements.insert(elements.end(), batch.begin(), batch.end());
    });
    Decoder decoder = std::move(first);
    decoder.push(frames);
    decoder.finish();
    const Statistics statistics = decoder.statistics();
    const Statistics::Counts& counts = statistics.sources[trace_id];
    CHECK(counts.bytes >= sizeof stream && counts.packets >= 7 && counts.unsynchronised_bytes == 0 &&
          statistics.unassigned_bytes == 0);
    const Elements whole = elements;
    decoder.forget_code();
    decoder.reset();
    return whole;
}

void check_elements(const Elements& elements) {
    const auto of_kind = [&](ElementKind kind) {
        Elements found = elements;
        std::erase_if(found, [&](const Element& element) { return element.kind != kind; });
        return found;
    };
    const Elements ranges = of_kind(ElementKind::range);
    CHECK(ranges.size() == 3 && ranges[0].start == 0x1000 && ranges[0].end == 0x1008 && ranges[0].count == 2);
    CHECK(ranges[0].has(Element::taken) && !ranges[1].has(Element::taken) &&
          (ranges[1].flags & Element::conditional));
    CHECK(ranges[2].type == InstructionType::function_return && ranges[2].size == 4 &&
          ranges[2].isa == Isa::a64);
    CHECK(ranges[2].source == trace_id && ranges[2].offset == 30 && ranges[2].cycles == 0 &&
          ranges[2].reason == Reason::none);
    CHECK(of_kind(ElementKind::context).at(0).context() == kernel &&
          of_kind(ElementKind::timestamp).at(0).timestamp() == 5);
    CHECK(name_of(ElementKind::range) == "range" && !describe(Reason::overflow).empty());

    Element made{.start = 9, .count = 0x00020001};
    CHECK(made.payload() == 9 && made.channel() == 1 && made.master() == 2 && made.number() == made.count);
    CHECK(made.context().context_id == 9);
}

struct Collector : Consumer {
    bool take(std::span<const Element> batch) override {
        held.insert(held.end(), batch.begin(), batch.end());
        return true;
    }
    void commit() override {
        committed.insert(committed.end(), held.begin(), held.end());
        held.clear();
    }
    void discard() override { held.clear(); }

    Elements held;
    Elements committed;
};

}  // namespace

int main(int /*count*/, char** arguments) try {
    configure();
    classify_and_find(arguments[0]);
    const Octets frames = in_frames();
    unpack(frames);

    Memory memory;
    memory.add(0x1000, std::span(code).first(8));
    memory.set_reader(
        [](std::uint64_t address, std::span<std::uint8_t> buffer, const Context&, std::uint8_t) {
            const std::size_t size = address == 0x1008 ? std::min<std::size_t>(buffer.size(), 4) : 0;
            std::copy_n(code + 8, size, buffer.begin());
            return size;
        });
    const Layout layout{
        .framing = Framing::aligned,
        .sources = {
            Source{.config = Config::for_protocol(Protocol::etm4), .id = trace_id, .memory = &memory}}};
    list_packets(layout, frames);
    const Elements elements = decode(layout, frames);
    check_elements(elements);

    Collector collector;
    Consumer* const consumers[] = {&collector};
    decode_in_parallel(layout, frames, consumers, Parallelism{.chunk_size = 4096, .at_once = 1});
    CHECK(collector.committed == elements);
} catch (const std::exception& error) {
    return fputs(error.what(), stderr), 1;
}
