#pragma once

#include "output/print/call_constants.hpp"
#include "output/values.hpp"
#include "timeline/field_readers.hpp"

namespace braid::output {

/// Words the fields of the kernel's `syscalls:` events as strace does.
class CallLine {
public:
    /// Nothing for any other class. `fields` are those that a line would show.
    static std::optional<CallLine> of(const timeline::EventClass& event_class,
                                      std::span<const LabelledField> fields);

    bool is_empty() const { return parts_.empty(); }
    char* write(TextBuffer& buffer, char* out, const timeline::Event& event, Processor processor) const;

private:
    struct Part {
        enum class Role : std::uint8_t { other, argument, result, file };

        const timeline::Field* field;
        Snippet label;
        Role role = Role::other;
        kernel_abi::Argument kind = kernel_abi::Argument::unknown;
    };

    std::vector<Part> parts_;
    bool returns_address_ = false;
};

}  // namespace braid::output
