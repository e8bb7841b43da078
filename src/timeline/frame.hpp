#pragma once

#include <cstddef>
#include <cstdint>

/// What a beginning and an end say of their place on the stack. The rules here take any sequence of open
/// spans, each with a `kind`, an `id` and a `frame`, from the outside in.
namespace braid::timeline {

enum class SpanKind : std::uint8_t {
    scope,     ///< Scopes and functions nest, in one stack for each thread.
    function,  ///< Instrumented.
    /// From instruction trace, in a second stack: a scope begins inside a call to the tracer.
    decoded_call,
    /// Outside both stacks, since the kernel's clock and the program's can differ by a little. A thread
    /// is in one at a time. Its name may become more exact by its end.
    system_call,
    async,  ///< May end on another thread, and overlap any other.
};

/// Where on its thread's stack a scope or a function began. All are 0 if the tracer does not say.
struct Frame {
    std::uint64_t address = 0;
    /// The last bits of the address that the frame returns to.
    std::uint32_t caller = 0;
    /// Tells apart those that the compiler put into one frame.
    std::uint32_t slot = 0;
    /// A scope's end repeats this.
    std::uint32_t instance = 0;
    /// Of a function's code; 0 if unknown.
    std::uint32_t code_size = 0;
};

/// A search goes through this many spans before it gives up, or has the rest indexed.
inline constexpr std::size_t searched_depth = 64;
/// Between a function's frame at its beginning and at its end. The first is usual, and the second possible.
inline constexpr std::uint32_t usual_distance = 4096;
inline constexpr std::uint32_t longest_distance = 16 << 20;

/// What an end's mark is compared with: see kept_fields::end.
std::uint32_t mark_of(const auto& span) {
    return span.kind == SpanKind::scope ? span.frame.instance
                                        : static_cast<std::uint32_t>(span.frame.address);
}

/// An odd mark is of a function that had given up its frame, and so lies above it. An even one lies at the
/// frame, or below it after `alloca`. Any span but the right one is far away.
[[gnu::always_inline]] inline std::uint32_t distance_to(const auto& span, std::uint32_t mark) {
    if (span.kind == SpanKind::scope) return span.frame.instance == mark ? 0 : UINT32_MAX;
    return mark % 2 == 1 ? mark - 2 - mark_of(span) : mark_of(span) - mark;
}

struct Enclosure {
    /// How many of the open spans enclose a new one.
    std::size_t depth;
    /// Spans around all of these could not change that.
    bool is_settled;
};

/// Stacks grow down, so a frame that is no higher than the new one is gone, unless it is the same. But if all
/// are far below, the new one is more likely a signal handler's, on a stack of its own.
[[gnu::always_inline]] inline Enclosure enclosure_by_frames(const auto& stack, SpanKind kind,
                                                            std::uint64_t id, const Frame& frame) {
    std::size_t depth = stack.size();
    std::size_t on_same_stack = depth;
    bool has_seen_any = false;
    for (std::size_t place = depth; place > 0 && depth - place < searched_depth; --place) {
        const auto& open = stack[place - 1];
        if (open.kind != kind || open.frame.address == 0) continue;
        if (open.frame.address > frame.address) return {depth, true};
        if (open.frame.address < frame.address || open.frame.caller != frame.caller ||
            (open.frame.slot == frame.slot && open.id == id))
            depth = place - 1;
        if (frame.address - open.frame.address < usual_distance) on_same_stack = depth;
        has_seen_any = true;
    }
    return {on_same_stack, has_seen_any && depth == stack.size()};
}

/// How well an open span fits an end; lower is better.
struct Fit {
    std::uint32_t distance = longest_distance;
    /// How many spans of the stack it and those around it are; 0 if there is no such span.
    std::size_t depth = 0;
};

/// The innermost of those that fit best.
Fit find_on_stack(const auto& stack, SpanKind kind, std::uint64_t id, std::uint32_t mark) {
    Fit best;
    for (std::size_t depth = stack.size(); depth > 0 && best.distance != 0; --depth) {
        const auto& span = stack[depth - 1];
        if (span.kind != kind) continue;
        const std::uint32_t distance = distance_to(span, mark);
        if (span.id == id && distance < best.distance) best = {distance, depth};
        if (best.distance < usual_distance && distance > best.distance) break;
    }
    return best;
}

}  // namespace braid::timeline
