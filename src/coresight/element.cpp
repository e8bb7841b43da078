#include <braid/coresight/element.hpp>
#include <braid/coresight/packet.hpp>

#include <iterator>

#include "coresight/access.hpp"

namespace braid::coresight {

Context Element::context() const {
    return {.context_id = static_cast<std::uint32_t>(start),
            .vmid = static_cast<std::uint32_t>(end),
            .exception_level = static_cast<std::int8_t>(count & 0xff),
            .security = static_cast<Security>(count >> 8 & 3),
            .is_64_bit = (count & 1 << 10) != 0,
            .has_context_id = (count & 1 << 11) != 0,
            .has_vmid = (count & 1 << 12) != 0};
}

void set_context(Element& element, const Context& context) {
    element.start = context.context_id;
    element.end = context.vmid;
    element.count = static_cast<std::uint8_t>(context.exception_level) |
                    static_cast<unsigned>(context.security) << 8 | context.is_64_bit << 10 |
                    context.has_context_id << 11 | context.has_vmid << 12;
}

std::string_view describe(Reason reason) {
    static constexpr std::string_view texts[] = {
        "",
        "start of trace",
        "break in the capture",
        "overflow",
        "speculation discarded",
        "exit from debug state",
        "bad packet",
        "bad packet: it resolves speculation that was never traced, or leaves it unresolved too long",
        "bad packet, or data trace, which is not supported",
        "bad packet, or conditional non-branch trace, which is not supported",
        "no image",
        "the image holds only zeros here",
        "the image does not lead where the trace went",
        "Jazelle and ThumbEE code cannot be followed",
        "a return address was not on the return stack",
        "an exception came before the trace gave a branch's target",
        "a return address dates from before code that could not be followed, and may be wrong",
    };
    static_assert(std::size(texts) == static_cast<std::size_t>(Reason::stale_return_stack) + 1);
    return texts[static_cast<int>(reason)];
}

std::string_view name_of(ElementKind kind) {
    static constexpr std::string_view names[] = {"range",
                                                 "unknown_path",
                                                 "context",
                                                 "exception",
                                                 "exception_return",
                                                 "trace_on",
                                                 "no_sync",
                                                 "end_of_trace",
                                                 "missing_memory",
                                                 "unknown_address",
                                                 "problem",
                                                 "timestamp",
                                                 "local_timestamp",
                                                 "timestamp_marker",
                                                 "cycle_count",
                                                 "event",
                                                 "trigger",
                                                 "transaction_active",
                                                 "transaction_start",
                                                 "transaction_commit",
                                                 "transaction_failure",
                                                 "instrumentation",
                                                 "message",
                                                 "hardware_message"};
    static_assert(std::size(names) == static_cast<std::size_t>(ElementKind::hardware_message) + 1);
    return names[static_cast<int>(kind)];
}

std::string_view name_of(PacketKind kind) {
    static constexpr std::string_view names[] = {"alignment",
                                                 "bad",
                                                 "ignore",
                                                 "trace_info",
                                                 "instruction_sync",
                                                 "trace_on",
                                                 "overflow",
                                                 "discard",
                                                 "atoms",
                                                 "address",
                                                 "source_address",
                                                 "waypoint",
                                                 "q",
                                                 "context",
                                                 "exception",
                                                 "exception_return",
                                                 "function_return",
                                                 "commit",
                                                 "cancel",
                                                 "mispredict",
                                                 "timestamp",
                                                 "timestamp_marker",
                                                 "cycle_count",
                                                 "event",
                                                 "trigger",
                                                 "transaction_start",
                                                 "transaction_commit",
                                                 "transaction_failure",
                                                 "instrumentation",
                                                 "version",
                                                 "master",
                                                 "channel",
                                                 "data",
                                                 "flag",
                                                 "frequency",
                                                 "master_error",
                                                 "global_error",
                                                 "hardware_data",
                                                 "local_timestamp",
                                                 "global_timestamp_low",
                                                 "global_timestamp_high",
                                                 "extension"};
    static_assert(std::size(names) == static_cast<std::size_t>(PacketKind::extension) + 1);
    return names[static_cast<int>(kind)];
}

}  // namespace braid::coresight
