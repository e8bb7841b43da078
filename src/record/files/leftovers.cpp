#include "record/files/leftovers.hpp"

#include <algorithm>
#include <cstring>

#include "base/bytes.hpp"
#include "kernel_abi/system_calls.hpp"
#include "record/files/call_shapes.hpp"

namespace braid::record {
namespace {

struct RegisterUse {
    std::optional<std::string> shape;
    ShapeChooser choose = nullptr;
};

std::vector<RegisterUse> list_register_uses(std::span<const kernel_abi::SystemCall> calls, bool is_32_bit) {
    std::vector<RegisterUse> uses;
    for (const auto& [name, number] : calls) {
        const auto index = static_cast<std::size_t>(number);
        if (index >= uses.size()) uses.resize(index + 1);
        if (!uses[index].shape)
            uses[index] = {shape_of_call(name, is_32_bit), chooser_of_call(name, is_32_bit)};
    }
    return uses;
}

const RegisterUse& register_use_of(std::uint64_t number, bool is_32_bit) {
    static const RegisterUse unknown;
    static const std::array<std::vector<RegisterUse>, 2> all{
        list_register_uses(kernel_abi::native_system_calls(), sizeof(long) == 4),
        list_register_uses(kernel_abi::system_calls_of_32_bits(), true)};
    const std::vector<RegisterUse>& uses = all[is_32_bit];
    return number < uses.size() ? uses[static_cast<std::size_t>(number)] : unknown;
}

std::uint64_t used_part(std::uint64_t value, char letter) {
    if (letter == '-') return 0;
    const bool is_negative_int = value >= 0xffff'ffff'8000'0000;
    return letter == 'l' || is_negative_int ? value : value & 0xffff'ffff;
}

}  // namespace

std::optional<Leftovers> Leftovers::of(const Tracepoint& tracepoint) {
    Leftovers made;
    if (tracepoint.name.starts_with("raw_syscalls:")) {
        made.kind_ = tracepoint.name.ends_with("enter") ? Kind::raw_entry : Kind::raw_exit;
    } else if (!tracepoint.name.starts_with("syscalls:sys_enter_")) {
        return std::nullopt;
    }
    // The call's number comes first.
    std::vector<Tracepoint::Field> fields = tracepoint.fields();
    std::erase_if(fields, [](const auto& field) { return !kernel_abi::copied_argument(field.name).empty(); });
    if (fields.size() < 2) return std::nullopt;
    const bool is_array = made.kind_ == Kind::raw_entry;
    made.number_place_ = fields[0].offset;
    made.values_place_ = fields[1].offset;
    made.word_size_ = is_array ? fields[0].size : fields[1].size;
    made.value_count_ =
        is_array ? kernel_abi::most_arguments : std::min(fields.size() - 1, kernel_abi::most_arguments);
    return made;
}

bool Leftovers::knows_call(long number) {
    return register_use_of(static_cast<std::uint64_t>(number), false).shape.has_value();
}

void Leftovers::clear(std::span<char> record, bool is_32_bit) const {
    if (record.size() < values_place_ + value_count_ * word_size_) return;
    if (word_size_ == 8) return clear_words<std::uint64_t>(record, is_32_bit);
    clear_words<std::uint32_t>(record, is_32_bit);
}

template <typename Word>
void Leftovers::clear_words(std::span<char> record, bool is_32_bit) const {
    char* const values = &record[values_place_];
    const Word number = kind_ == Kind::own_entry
                            ? load<std::uint32_t>(&record[number_place_], std::endian::native)
                            : load<Word>(&record[number_place_], std::endian::native);
    if (kind_ == Kind::raw_exit) {
        // `rt_sigreturn` ends with no number, and with a register of the interrupted code for its result.
        const auto result = static_cast<std::make_signed_t<Word>>(load<Word>(values, std::endian::native));
        if (number == ~Word{0} && !kernel_abi::is_error(result)) std::memset(values, 0, sizeof(Word));
        return;
    }
    const RegisterUse& use = register_use_of(number, is_32_bit);
    // A call's own tracepoint has no more than the arguments that it declares.
    if (!use.shape && kind_ == Kind::own_entry) return;
    CallRegisters registers{};
    for (std::size_t index = 0; index < value_count_; ++index) {
        registers[index] = load<Word>(values + index * sizeof(Word), std::endian::native);
    }
    std::string_view shape;
    if (use.shape) shape = use.choose ? use.choose(registers) : std::string_view(*use.shape);
    for (std::size_t index = 0; index < value_count_; ++index) {
        const auto kept =
            static_cast<Word>(used_part(registers[index], index < shape.size() ? shape[index] : '-'));
        std::memcpy(values + index * sizeof(Word), &kept, sizeof kept);
    }
}

}  // namespace braid::record
