#include "output/listing/writers.hpp"

namespace braid::listing {
namespace {

using namespace coresight;

constexpr std::string_view opencsd_isas[] = {"A32", "T32", "A64", "TEE", "Jaz", "Unk"};

/// Text that is copied at a fixed size, so that its length costs no branch.
struct Phrase {
    char text[47] = {};
    std::uint8_t size = 0;

    constexpr void add(std::string_view more) {
        std::ranges::copy(more, text + size);
        size += more.size();
    }
};

constexpr unsigned type_count = static_cast<unsigned>(InstructionType::transaction_start) + 1;

/// What follows a range's last size, by instruction set, type, and the flags `taken` and `conditional`.
constexpr auto range_endings = [] {
    std::array<Phrase, 3 * type_count * 4> table;
    for (unsigned index = 0; index < table.size(); ++index) {
        const unsigned isa = index / 4 / type_count;
        const bool is_a64 = isa == static_cast<unsigned>(Isa::a64);
        const std::string_view types[type_count] = {"--- ",
                                                    "BR  ",
                                                    "BR  b+link ",
                                                    "iBR ",
                                                    "iBR b+link ",
                                                    is_a64 ? "iBR A64:ret " : "iBR V7:impl ret",
                                                    is_a64 ? "iBR A64:eret " : "iBR ",
                                                    "ISB ",
                                                    "DSB.DMB",
                                                    "WFI.WFE",
                                                    "TSTART"};
        table[index].add(") (ISA=");
        table[index].add(opencsd_isas[isa]);
        table[index].add(index & Element::taken ? ") E " : ") N ");
        table[index].add(types[index / 4 % type_count]);
        if (index & Element::conditional) table[index].add(" <cond>");
    }
    return table;
}();

Pen write_range(Pen pen, const Element& range) {
    pen.text("INSTR_RANGE(exec range=0x").hex(range.start).text(":[0x").hex(range.end);
    pen.text("] num_i(").decimal(range.count).text(") last_sz(").decimal(range.size);
    const unsigned kind = static_cast<unsigned>(range.isa) * type_count + static_cast<unsigned>(range.type);
    const unsigned shown =
        range.has(Element::compares) ? Element::taken : Element::taken | Element::conditional;
    const Phrase& ending = range_endings[kind * 4 + (range.flags & shown)];
    std::memcpy(pen.place(), &ending, sizeof ending);
    return Pen(pen.place() + ending.size);
}

void write_context(Pen& pen, const Element& element, Protocol protocol) {
    constexpr std::string_view securities[] = {"S; ", "N; ", "Root; ", "Realm; "};
    const Context context = element.context();
    pen.text("PE_CONTEXT((ISA=").text(opencsd_isas[static_cast<int>(element.isa)]).text(") ");
    if (context.exception_level >= 0 && protocol != Protocol::ptm)
        pen.text("EL").decimal(context.exception_level);
    pen.text(securities[static_cast<int>(context.security)])
        .text(context.is_64_bit ? "64-bit; " : "32-bit; ");
    if (context.has_vmid) pen.text("VMID=0x").hex(context.vmid).text("; ");
    if (context.has_context_id) pen.text("CTXTID=0x").hex(context.context_id).text("; ");
}

std::string_view space_name(unsigned space) {
    constexpr std::string_view names[] = {"EL1S", "EL1N", "EL2N", "EL3", "EL2S", "EL1R", "EL2R", "Root"};
    if (std::has_single_bit(space)) return names[std::countr_zero(space)];
    return space == Space::secure ? "Any S" : "Any NS";
}

std::string_view gap_name(Reason reason) {
    constexpr std::string_view names[] = {"end-of-trace", "init-decoder", "reset-decoder", "overflow",
                                          "discard"};
    return reason <= Reason::discard ? names[static_cast<int>(reason)] : "bad-packet";
}

void write_stm(Pen& pen, const Element& message) {
    pen.text("SWTRACE(");
    if (message.has(Element::global_error)) {
        pen.text("{Global Error.}");
        return;
    }
    if (message.has(Element::has_master)) {
        pen.text(" (Ma:0x").hex(message.master(), 2).text("; Ch:0x").hex(message.channel(), 2).text(") ");
    } else {
        pen.text("(Ma:0x??; Ch:0x?\?) ");
    }
    if (message.size != 0) pen.text("0x").hex(message.payload(), message.size / 4).text("; ");
    if (message.has(Element::marked)) pen.text("+Mrk ");
    if (message.has(Element::is_trigger)) pen.text("Trig ");
    if (message.has(Element::has_timestamp)) pen.text(" [ TS=0x").hex(message.timestamp(), 12).text("]; ");
    if (message.has(Element::is_frequency)) pen.text("Freq");
    if (message.has(Element::master_error)) pen.text("{Master Error.}");
}

void write_itm(Pen& pen, const Element& element) {
    constexpr std::string_view delays[] = {"TS Sync", "TS Delay", "Packet Delay", "TS and Packet Delay"};
    pen.text(element.has(Element::after_overflow) ? "ITMTRACE(ITM_OVERFLOW; " : "ITMTRACE(");
    if (element.kind == ElementKind::timestamp) {
        pen.text("ITM_TS_GLOBAL ( TS: 0x").hex(element.timestamp(), 16);
    } else if (element.kind == ElementKind::local_timestamp) {
        pen.text("ITM_TS_LOCAL ( TS delta: 0x").hex(element.count, 8).text(", { ").text(delays[element.size]);
        pen.text("}; TS cumulative: 0x").hex(element.timestamp(), 16);
    } else {
        pen.text(element.kind == ElementKind::message ? "ITM_SWIT (ch: 0x" : "ITM_DWT (desc: 0x")
            .hex(element.number());
        pen.text("; Data: 0x").hex(element.payload(), element.size / 4);
    }
    pen.text(") ");
}

/// False for what OpenCSD has no line for.
bool write_other(Pen& pen, const Element& element, Protocol protocol) {
    switch (element.kind) {
        case ElementKind::unknown_path:
            pen.text("I_RANGE_NOPATH(first 0x").hex(element.start).text(":[next 0x").hex(element.end);
            pen.text("] num_i(").decimal(element.count).text(") ");
            break;
        case ElementKind::context:
            write_context(pen, element, protocol);
            return !element.has(Element::implied);
        case ElementKind::exception:
            pen.text("EXCEPTION(");
            if (element.has(Element::has_address)) {
                pen.text("pref ret addr:0x").hex(element.end);
                pen.text(element.has(Element::at_branch_target) ? " [addr also prev br tgt]; " : "; ");
            }
            pen.text("excep num (0x").hex(element.number(), 2).text(") ");
            break;
        case ElementKind::exception_return:
            pen.text("EXCEPTION_RET(");
            break;
        case ElementKind::trace_on:
            pen.text("TRACE_ON( [");
            pen.text(element.reason == Reason::overflow     ? "overflow]"
                     : element.reason == Reason::debug_exit ? "debug restart]"
                                                            : "begin or filter]");
            break;
        case ElementKind::no_sync:
        case ElementKind::end_of_trace:
            pen.text(element.kind == ElementKind::no_sync ? "NO_SYNC( [" : "EO_TRACE( [");
            pen.text(gap_name(element.reason)).text("]");
            break;
        case ElementKind::missing_memory:
            pen.text("ADDR_NACC( 0x").hex(element.start).text("; Memspace [0x").hex(element.count).text(":");
            pen.text(space_name(element.count)).text("] ");
            break;
        case ElementKind::unknown_address:
            pen.text("ADDR_UNKNOWN(");
            break;
        case ElementKind::timestamp:
        case ElementKind::local_timestamp:
        case ElementKind::message:
        case ElementKind::hardware_message:
            if (protocol == Protocol::itm) {
                write_itm(pen, element);
            } else if (protocol == Protocol::stm) {
                write_stm(pen, element);
            } else {
                pen.text("TIMESTAMP( [ TS=0x").hex(element.start, 12).text("]; ");
            }
            break;
        case ElementKind::timestamp_marker:
            pen.text("SYNC_MARKER( [Timestamp marker(0x00000000)]");
            break;
        case ElementKind::cycle_count:
            pen.text("CYCLE_COUNT(");
            break;
        case ElementKind::event:
            pen.text("EVENT( Numbered:").decimal(element.number()).text("; ");
            break;
        case ElementKind::trigger:
            pen.text("EVENT( Trigger; ");
            break;
        case ElementKind::transaction_active:
        case ElementKind::transaction_start:
        case ElementKind::transaction_commit:
        case ElementKind::transaction_failure: {
            constexpr std::string_view steps[] = {"Init", "Start", "Commit", "Fail"};
            pen.text("MEMTRANS(");
            pen.text(
                steps[static_cast<int>(element.kind) - static_cast<int>(ElementKind::transaction_active)]);
            break;
        }
        case ElementKind::instrumentation:
            pen.text("INSTRUMENTATION(EL").decimal(element.number()).text("; 0x").hex(element.payload(), 16);
            break;
        default:
            return false;
    }
    return true;
}

}  // namespace

char* write_opencsd(std::span<const Element> elements, const Buffer& buffer, TextBuffer& text, char* out) {
    Pen pen(text.room(out, elements.size() * line_room));
    for (const Element& element : elements) {
        Pen line = pen;
        line.text("Idx:")
            .decimal(element.offset)
            .text("; ID:")
            .hex(element.source)
            .text("; OCSD_GEN_TRC_ELEM_");
        bool shows_cycles = element.has(Element::has_cycles);
        // OpenCSD prints this guess as a fact, and scripts compare with what it prints.
        const bool is_guess = element.reason == Reason::untold_target && element.count != 0;
        if (element.kind == ElementKind::range || is_guess) {
            line = write_range(line, element);
        } else {
            const Protocol protocol = buffer.find_source(element.source)->config.protocol;
            Pen rest = line;  // A copy, so that `line` can live in a register
            if (!write_other(rest, element, protocol)) continue;
            line = rest;
            shows_cycles &= element.kind != ElementKind::missing_memory || protocol == Protocol::etm3;
        }
        if (shows_cycles) line.text(" [CC=").decimal(element.cycles).text("]; ");
        pen = line.text(")\n");
    }
    return pen.place();
}

}  // namespace braid::listing
