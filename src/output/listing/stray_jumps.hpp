#pragma once

#include <braid/coresight/element.hpp>

#include <optional>

namespace braid::listing {

/// Counts where one source of ETMv3 goes elsewhere after an instruction that the image says goes straight on.
/// Any image fits its atoms, even zeros, so this is what gives a wrong one away.
class StrayJumps {
public:
    void take(const coresight::Element& element) {
        using enum coresight::ElementKind;
        if (element.kind == cycle_count || element.kind == timestamp || element.kind == trigger) return;
        const bool is_range = element.kind == range;
        const bool branches =
            element.has(coresight::Element::taken) && (is_direct(element.type) || is_indirect(element.type));
        join(is_range ? Address(element.start) : std::nullopt,
             is_range && !branches ? Address(element.end) : std::nullopt);
    }

    /// `later` follows this in the capture.
    void add(const StrayJumps& later) {
        count_ += later.count_;
        if (later.has_begun_) join(later.first_, later.next_);
    }

    std::uint64_t count() const { return count_; }

private:
    using Address = std::optional<std::uint32_t>;

    void join(Address first, Address next) {
        if (!has_begun_) first_ = first;
        has_begun_ = true;
        count_ += first && next_ && first != next_;
        next_ = next;
    }

    std::uint64_t count_ = 0;
    bool has_begun_ = false;
    /// Where the elements so far started, and where the next must start. Empty where anything may.
    Address first_;
    Address next_;
};

}  // namespace braid::listing
