#include "output/print/call_line.hpp"

#include <charconv>

#include "timeline/call_fields.hpp"

namespace braid::output {
namespace {

using kernel_abi::Argument;
using timeline::Value;

/// What an argument is, given the one before it. Nothing if the call does not use it.
std::optional<Argument> kind_after(Argument kind, Argument previous_kind, std::uint64_t previous) {
    // O_CREAT and __O_TMPFILE
    constexpr std::uint64_t creating_flags = 0100 | 020000000;
    if (kind == Argument::mode && previous_kind == Argument::open_flags && !(previous & creating_flags))
        return std::nullopt;
    if (kind != Argument::fcntl_argument) return kind;
    enum : std::uint32_t {
        duplicate,
        get_flags,
        set_flags,
        get_status,
        set_status,
        duplicate_closing = 1030
    };
    switch (static_cast<std::uint32_t>(previous)) {
        case get_flags:
        case get_status:
            return std::nullopt;
        case set_flags:
            return kind;
        case set_status:
            return Argument::open_flags;
        case duplicate:
        case duplicate_closing:
            return Argument::signed_int;
        default:
            return Argument::unknown;
    }
}

char* put_argument(char* out, Argument kind, const Value& value, Processor processor) {
    const std::uint64_t number = value.as_unsigned();
    const auto half = static_cast<std::int32_t>(number);
    switch (kind) {
        case Argument::unknown:
        case Argument::address:
        case Argument::path:
        case Argument::label:
            return number == 0 ? put(out, kind == Argument::unknown ? "0" : "NULL")
                               : put_hexadecimal(put(out, "0x"), number);
        case Argument::size:
            return put_decimal(out, number);
        case Argument::offset:
            return put_signed(out,
                              static_cast<std::int64_t>(timeline::extend_sign(number, value.type().bits)));
        case Argument::unsigned_int:
            return put_decimal(out, static_cast<std::uint32_t>(number));
        case Argument::at:
            return half == kernel_abi::working_directory ? put(out, "AT_FDCWD") : put_signed(out, half);
        case Argument::fd:
        case Argument::signed_int:
            return put_signed(out, half);
        case Argument::mode:
            return std::to_chars(put(out, (number & 0xffff) == 0 ? "00" : "0"), out + 8, number & 0xffff, 8)
                .ptr;
        default:
            return put_constant(out, kind, number, processor);
    }
}

char* put_result(char* out, const Value& value, bool is_address, Processor processor) {
    const auto result =
        static_cast<std::int64_t>(timeline::extend_sign(value.as_unsigned(), value.type().bits));
    if (kernel_abi::is_error(result))
        return put_error(put_signed(out, result), static_cast<int>(-result), processor);
    if (!is_address) return put_signed(out, result);
    return put_hexadecimal(put(out, "0x"),
                           value.as_unsigned() & ~std::uint64_t{0} >> (64 - value.type().bits));
}

}  // namespace

std::optional<CallLine> CallLine::of(const timeline::EventClass& event_class,
                                     std::span<const LabelledField> fields) {
    const std::string_view function = kernel_abi::function_of_event(event_class.name);
    if (function.empty()) return std::nullopt;
    // The arguments of a 32-bit program's call are only numbered, as they may lie otherwise.
    const kernel_abi::Signature* signature =
        event_class.type->find("arg1") ? nullptr : kernel_abi::signature_of(function);
    const bool is_exit = event_class.name.starts_with("syscalls:sys_exit_");
    CallLine line;
    line.returns_address_ = signature && (signature->effect == kernel_abi::Effect::maps ||
                                          signature->effect == kernel_abi::Effect::allocates);
    std::size_t index = 0;
    for (const LabelledField& shown : fields) {
        const timeline::Field& field = *shown.field;
        const bool is_number =
            &shown == fields.data() && (field.name == "__syscall_nr" || field.name == "nr");
        if (is_number || !kernel_abi::copied_argument(field.name).empty()) continue;
        Part& part = line.parts_.emplace_back(Part{&field, shown.label});
        const bool is_text_argument =
            signature && !is_exit && index < kernel_abi::most_arguments && signature->is_text(index);
        if (field.use != timeline::Field::Use::payload) continue;
        if (!field.type->is_integer() && !is_text_argument) {
            if (field.name == timeline::call_fields::path || field.name == timeline::call_fields::to_path)
                part.role = Part::Role::file;
        } else if (is_exit) {
            // The old mask is worded as the new one is.
            if (field.name == "ret")
                part.role = function == "umask" ? Part::Role::argument : Part::Role::result;
            if (function == "umask") part.kind = Argument::mode;
        } else {
            part.role = Part::Role::argument;
            part.kind = kernel_abi::kind_of_argument(signature, index++, field.name);
            if (const timeline::AnyField copy(*event_class.type, "__" + field.name + "_val");
                copy && field.type->is_integer())
                part.field = copy.field();
        }
    }
    return line;
}

char* CallLine::write(TextBuffer& buffer, char* out, const timeline::Event& event,
                      Processor processor) const {
    std::array<std::string_view, 2> texts;
    Argument previous_kind = Argument::unknown;
    std::uint64_t previous = 0;
    for (const Part& part : parts_) {
        const Value value = event[*part.field];
        if (!value) continue;
        const std::string_view text = value.kind() == timeline::Kind::text ? value.as_text() : "";
        if (part.role == Part::Role::file && (text == texts[0] || text == texts[1])) continue;
        if (part.role == Part::Role::other || !value.type().is_integer()) {
            if (part.role == Part::Role::argument) texts = {text, texts[0]};
            out = put_value<Notation::text>(buffer, part.label.write(buffer, out), value);
        } else if (part.role == Part::Role::result) {
            out = put_result(buffer.room(part.label.write(buffer, out), longest_constant), value,
                             returns_address_, processor);
        } else if (const auto kind = kind_after(part.kind, previous_kind, previous)) {
            out = put_argument(buffer.room(part.label.write(buffer, out), longest_constant), *kind, value,
                               processor);
            previous_kind = *kind;
            previous = value.as_unsigned();
        }
    }
    return out;
}

}  // namespace braid::output
