#pragma once

#include <array>
#include <string>
#include <vector>

#include "record/kernel/tracefs.hpp"

namespace braid::record {

/// The `syscalls:` events that one `raw_syscalls` tracepoint stands in for. The kernel's filter cannot be
/// changed, nor tell a 32-bit program's numbers from the machine's own, so the recorder has the last word.
class RawSystemCalls {
public:
    /// With `keeps_raw`, the tracepoint was also asked for under its own name.
    RawSystemCalls(const Tracepoint& raw, bool keeps_raw);

    void add(std::string name, long number, bool is_32_bit);
    /// For the kernel to apply: it passes every number that was added, of either kind.
    std::string filter() const;

    void set_enabled(const std::string& glob, bool enabled);
    bool is_any_enabled() const;
    /// Where the raw event is kept too, every record gives both, and `glob` must name all or none.
    bool is_divided_by(const std::string& glob) const;
    bool is_wanted(std::string_view record, bool is_32_bit) const;

private:
    struct Call {
        /// Empty if it was not asked for.
        std::string name;
        bool is_enabled = false;
    };

    Call raw_;
    Tracepoint::Field number_field_;
    /// The machine's own and the 32-bit ones, each by number.
    std::array<std::vector<Call>, 2> calls_;
};

}  // namespace braid::record
