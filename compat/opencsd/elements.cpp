#include "opencsd/elements.hpp"

namespace braid::opencsd {
namespace {

using namespace coresight;

/// OpenCSD gives this guess as a fact, and clients expect the range.
bool is_guessed_range(const Element& element) {
    return element.reason == Reason::untold_target && element.count != 0;
}

ocsd_isa isa_of(Isa isa) {
    constexpr ocsd_isa sets[] = {ocsd_isa_arm, ocsd_isa_thumb2,  ocsd_isa_aarch64,
                                 ocsd_isa_tee, ocsd_isa_jazelle, ocsd_isa_unknown};
    return sets[static_cast<int>(isa)];
}

void translate_range(const Element& range, ocsd_generic_trace_elem& out) {
    const bool is_a64 = range.isa == Isa::a64;
    out.elem_type = OCSD_GEN_TRC_ELEM_INSTR_RANGE;
    out.isa = isa_of(range.isa);
    out.st_addr = range.start;
    out.en_addr = range.end;
    out.num_instr_range = range.count;
    out.last_instr_sz = range.size;
    out.last_instr_exec = range.has(Element::taken);
    out.last_instr_cond = range.has(Element::conditional) && !range.has(Element::compares);
    if (is_direct(range.type)) {
        out.last_i_type = OCSD_INSTR_BR;
    } else if (is_indirect(range.type)) {
        out.last_i_type = OCSD_INSTR_BR_INDIRECT;
    } else if (range.type != InstructionType::other) {
        constexpr ocsd_instr_type types[] = {OCSD_INSTR_ISB, OCSD_INSTR_DSB_DMB, OCSD_INSTR_WFI_WFE,
                                             OCSD_INSTR_TSTART};
        out.last_i_type = types[int(range.type) - int(InstructionType::instruction_barrier)];
    }
    if (is_call(range.type)) out.last_i_subtype = OCSD_S_INSTR_BR_LINK;
    if (range.type == InstructionType::function_return)
        out.last_i_subtype = is_a64 ? OCSD_S_INSTR_V8_RET : OCSD_S_INSTR_V7_IMPLIED_RET;
    if (range.type == InstructionType::exception_return && is_a64) out.last_i_subtype = OCSD_S_INSTR_V8_ERET;
}

void translate_context(const Element& element, Protocol protocol, ocsd_generic_trace_elem& out) {
    const Context context = element.context();
    const bool has_level = context.exception_level >= 0 && protocol != Protocol::ptm;
    out.elem_type = OCSD_GEN_TRC_ELEM_PE_CONTEXT;
    out.isa = isa_of(element.isa);
    out.context = {
        .security_level = static_cast<ocsd_sec_level>(context.security),
        .exception_level = has_level ? static_cast<ocsd_ex_level>(context.exception_level) : ocsd_EL_unknown,
        .context_id = context.context_id,
        .vmid = context.vmid};
    out.context.bits64 = context.is_64_bit;
    out.context.ctxt_id_valid = context.has_context_id;
    out.context.vmid_valid = context.has_vmid;
    out.context.el_valid = has_level;
}

unsync_info_t cause_of(Reason reason) {
    constexpr unsync_info_t causes[] = {UNSYNC_EOT, UNSYNC_INIT_DECODER, UNSYNC_RESET_DECODER,
                                        UNSYNC_OVERFLOW, UNSYNC_DISCARD};
    return reason <= Reason::discard ? causes[static_cast<int>(reason)] : UNSYNC_BAD_PACKET;
}

}  // namespace

bool has_counterpart(const Element& element) {
    if (element.kind == ElementKind::context) return !element.has(Element::implied);
    if (element.kind == ElementKind::problem) return is_guessed_range(element);
    return element.kind < ElementKind::instrumentation;
}

void translate(const Element& element, Protocol protocol, ocsd_generic_trace_elem& out) {
    out = {.isa = out.isa, .context = out.context, .cycle_count = element.cycles};
    out.has_cc = element.has(Element::has_cycles);
    switch (element.kind) {
        case ElementKind::range:
        case ElementKind::problem:
            return translate_range(element, out);
        case ElementKind::context:
            return translate_context(element, protocol, out);
        case ElementKind::unknown_path:
            out.elem_type = OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH;
            out.st_addr = element.start;
            out.en_addr = element.end;
            out.num_instr_range = element.count;
            return;
        case ElementKind::exception:
            out.elem_type = OCSD_GEN_TRC_ELEM_EXCEPTION;
            out.exception_number = element.number();
            out.en_addr = element.end;
            out.excep_ret_addr = element.has(Element::has_address);
            out.excep_ret_addr_br_tgt = element.has(Element::at_branch_target);
            return;
        case ElementKind::exception_return:
            out.elem_type = OCSD_GEN_TRC_ELEM_EXCEPTION_RET;
            return;
        case ElementKind::trace_on:
            out.elem_type = OCSD_GEN_TRC_ELEM_TRACE_ON;
            if (element.reason == Reason::overflow) out.trace_on_reason = TRACE_ON_OVERFLOW;
            if (element.reason == Reason::debug_exit) out.trace_on_reason = TRACE_ON_EX_DEBUG;
            return;
        case ElementKind::no_sync:
        case ElementKind::end_of_trace:
            out.elem_type =
                element.kind == ElementKind::no_sync ? OCSD_GEN_TRC_ELEM_NO_SYNC : OCSD_GEN_TRC_ELEM_EO_TRACE;
            out.unsync_eot_info = cause_of(element.reason);
            return;
        case ElementKind::missing_memory:
            out.elem_type = OCSD_GEN_TRC_ELEM_ADDR_NACC;
            out.st_addr = element.start;
            out.exception_number = element.count;  // Where later versions put the memory space
            out.has_cc &= protocol == Protocol::etm3;
            return;
        case ElementKind::unknown_address:
            out.elem_type = OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN;
            return;
        case ElementKind::timestamp:
            out.elem_type = OCSD_GEN_TRC_ELEM_TIMESTAMP;
            out.timestamp = element.start;  // OpenCSD leaves a Gray code as it is.
            return;
        case ElementKind::timestamp_marker:
            out.elem_type = OCSD_GEN_TRC_ELEM_SYNC_MARKER;
            return;
        case ElementKind::cycle_count:
            out.elem_type = OCSD_GEN_TRC_ELEM_CYCLE_COUNT;
            return;
        case ElementKind::event:
        case ElementKind::trigger:
            out.elem_type = OCSD_GEN_TRC_ELEM_EVENT;
            out.trace_event.ev_type = element.kind == ElementKind::event ? EVENT_NUMBERED : EVENT_TRIGGER;
            out.trace_event.ev_number = static_cast<std::uint16_t>(element.number());
            return;
        case ElementKind::transaction_active:
        case ElementKind::transaction_start:
        case ElementKind::transaction_commit:
        case ElementKind::transaction_failure:
            out.elem_type = OCSD_GEN_TRC_ELEM_MEMTRANS;
            out.mem_trans =
                static_cast<trace_memtrans_t>(int(element.kind) - int(ElementKind::transaction_active));
            return;
        default:
            return;
    }
}

}  // namespace braid::opencsd
