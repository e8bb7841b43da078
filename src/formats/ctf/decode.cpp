#include <cmath>

#include "base/leb128.hpp"
#include "formats/ctf/plan.hpp"

namespace braid::ctf {
namespace {

using timeline::Kind;
using timeline::Value;

static_assert(most_event_memory == 256 << 20 && most_empty_values == 65'536);
constexpr const char* too_large = "the arrays of the events being read need over 256 MiB";
constexpr const char* too_empty = "an event's arrays have over 65,536 values that take no space";

bool fail(Cursor& cursor, const char* problem) {
    cursor.problem = problem;
    return false;
}

std::uint64_t read_bits(const Step& step, const std::uint8_t* data, std::uint64_t position, unsigned bits) {
    const std::uint64_t number = timeline::load_bits(data, position, bits, step.type->order);
    if (!step.reversed_bits) return number;
    std::uint64_t reversed = 0;
    for (unsigned bit = 0; bit < bits; ++bit) {
        reversed = reversed << 1 | (number >> bit & 1);
    }
    return reversed;
}

/// Any IEEE 754 interchange format of up to 128 bits, to the nearest that a double can hold.
double read_real(const Step& step, const std::uint8_t* data, std::uint64_t position) {
    const auto bits = static_cast<unsigned>(step.bits);
    const unsigned first_bits = std::min(bits, 64U);
    __uint128_t whole = read_bits(step, data, position, first_bits);
    if (bits > 64) {
        const __uint128_t second = read_bits(step, data, position + 64, bits - 64);
        const bool high_first = (step.type->order == std::endian::big) != step.reversed_bits;
        whole = high_first ? whole << (bits - 64) | second : second << 64 | whole;
    }
    const int fraction_bits = static_cast<int>(bits - step.count) - 1;
    const int highest = (1 << step.count) - 1;
    const int exponent = static_cast<int>(whole >> fraction_bits) & highest;
    const __uint128_t implied = __uint128_t{1} << fraction_bits;
    const __uint128_t fraction = whole & (implied - 1);
    double size = fraction == 0 ? INFINITY : NAN;
    if (exponent != highest) {
        size = std::ldexp(static_cast<double>(exponent == 0 ? fraction : implied | fraction),
                          std::max(exponent, 1) - highest / 2 - fraction_bits);
    }
    return whole >> (bits - 1) != 0 ? -size : size;
}

/// Returns the number of bits that it gave, or 0.
[[gnu::noinline]] unsigned read_variable_integer(const Step& step, Cursor& cursor, std::uint64_t& number) {
    cursor.position = align_up(cursor.position, 8);
    if (cursor.position > cursor.end) return 0;
    const Leb128 found = read_leb128({cursor.data + cursor.position / 8, cursor.data + cursor.end / 8},
                                     step.type->kind == Kind::signed_integer);
    if (!found.fits) return fail(cursor, "a variable-length integer has over 64 bits");
    cursor.position += found.size * 8;
    number = found.value;
    return std::min<std::size_t>(found.size * 7, 64);
}

/// The UTF-16 or UTF-32 text before the first NUL in `size` bytes, as UTF-8.
Value transcode(Encoding encoding, const std::uint8_t* data, std::size_t size, timeline::Arena& arena) {
    const std::size_t count = size / encoding.unit_bytes;
    const auto unit = [&](std::size_t index) -> std::uint32_t {
        const unsigned bits = encoding.unit_bytes * 8;
        return index < count ? timeline::load_bits(data, index * bits, bits, encoding.order) : 0;
    };
    char* const start = reinterpret_cast<char*>(arena.bytes(size * 2));
    char* out = start;
    for (std::size_t index = 0; unit(index) != 0; ++index) {
        std::uint32_t code = unit(index);
        if (encoding.unit_bytes == 2 && code >> 10 == 0x36 && unit(index + 1) >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (unit(++index) & 0x3FF));
        }
        if (code >> 11 == 0x1B || code > 0x10FFFF) code = 0xFFFD;
        int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *out++ = static_cast<char>((following == 0 ? 0 : 0xFF80 >> following) | code >> (6 * following));
        while (following-- > 0) {
            *out++ = static_cast<char>(0x80 | (code >> (6 * following) & 0x3F));
        }
    }
    return Value::text({start, out});
}

std::uint64_t length_of(const Step& step, const Cursor& cursor) {
    return step.index == Step::none ? step.count : cursor.registers[step.index];
}

bool decode_text(const Step& step, Cursor& cursor, Value& value) {
    cursor.position = align_up(cursor.position, 8);
    if (cursor.position > cursor.end) return false;
    const std::uint8_t* start = cursor.data + cursor.position / 8;
    const std::size_t available = (cursor.end - cursor.position) / 8;
    const unsigned unit = step.encoding.unit_bytes;
    std::uint64_t size = 0;
    if (step.action == Step::Action::sized_text) {
        size = length_of(step, cursor);
    } else if (unit == 1) {
        value = Value::padded_text(start, available);
        cursor.position += (value.as_text().size() + 1) * 8;
        return cursor.position <= cursor.end;
    } else {
        while (size + unit <= available && std::memcmp(start + size, "\0\0\0", unit) != 0) {
            size += unit;
        }
        size += unit;
    }
    if (size > available) return false;
    value =
        unit == 1 ? Value::padded_text(start, size) : transcode(step.encoding, start, size, *cursor.arena);
    cursor.position += size * 8;
    return true;
}

[[gnu::noinline]] bool decode_elements(const Step& step, std::uint64_t count, Cursor& cursor, Value& value) {
    timeline::Arena& arena = *cursor.arena;
    if (arena.bytes_used() + __uint128_t{count} * sizeof(Value) > cursor.memory_limit)
        return fail(cursor, too_large);
    // All but the empty ones take a bit at least, so the loop fails before it needs room for more.
    Value* elements = arena.values(std::min(count, cursor.end - cursor.position + most_empty_values + 2));
    value = Value::array(step.type, elements, count);
    for (std::uint64_t index = 0; index < count; ++index) {
        const std::uint64_t start = cursor.position;
        const std::uint64_t empty_before = cursor.empty_values;
        const std::size_t used_before = arena.bytes_used();
        if (!decode(step.options.front().plan, cursor, elements + index)) return false;
        if (arena.bytes_used() > cursor.memory_limit) return fail(cursor, too_large);
        if (cursor.position != start) continue;
        cursor.empty_values = empty_before + 1 + (arena.bytes_used() - used_before) / sizeof(Value);
        if (cursor.empty_values > most_empty_values) return fail(cursor, too_empty);
    }
    return true;
}

bool decode_array(const Step& step, Cursor& cursor, Value& value) {
    const std::uint64_t count = length_of(step, cursor);
    cursor.position = align_up(cursor.position, step.alignment);
    if (cursor.position > cursor.end) return false;
    if (step.action == Step::Action::packed_array) {
        const __uint128_t bits = count == 0 ? 0 : __uint128_t{count - 1} * step.type->stride + step.bits;
        if (bits > cursor.end - cursor.position) return false;
        value = Value::packed_array(step.type, cursor.data + cursor.position / 8, count);
        cursor.position += static_cast<std::uint64_t>(bits);
        return true;
    }
    return decode_elements(step, count, cursor, value);
}

const Plan* chosen_plan(const Step& step, std::uint64_t selector) {
    for (const Option& option : step.options) {
        for (const timeline::Label& range : option.chosen_by) {
            if (selector - range.lowest <= range.highest - range.lowest) return &option.plan;
        }
    }
    return nullptr;
}

}  // namespace

bool decode(const Plan& plan, Cursor& cursor, Value* values) {
    using enum Step::Action;
    std::uint64_t run_start = 0;
    std::uint64_t number = 0;
    unsigned width = 64;
    for (const Step& step : plan) {
        switch (step.action) {
            case run:
                run_start = align_up(cursor.position, step.alignment);
                cursor.position = run_start + step.bits;
                if (cursor.position > cursor.end) return false;
                break;
            case load:
                cursor.registers[step.index] =
                    Value::read(step.type, cursor.data, run_start + step.offset).as_unsigned();
                break;
            case load_clock:
                cursor.registers[registers::clock] =
                    advance_clock(cursor.registers[registers::clock],
                                  timeline::load_bits(cursor.data, run_start + step.offset, step.type->bits,
                                                      step.type->order),
                                  step.type->bits);
                break;
            case store:
                values[step.slot] = Value::read(step.type, cursor.data, run_start + step.offset);
                break;
            case convert:
                width = step.type->bits;
                number = read_bits(step, cursor.data, run_start + step.offset, width);
                if (step.type->kind == Kind::signed_integer) number = timeline::extend_sign(number, width);
                values[step.slot] = Value::integer(number, step.type);
                break;
            case convert_real:
                values[step.slot] =
                    Value::real(read_real(step, cursor.data, run_start + step.offset), step.type);
                break;
            case variable_integer:
                width = read_variable_integer(step, cursor, number);
                if (width == 0) return false;
                values[step.slot] = Value::integer(number, step.type);
                break;
            case copy_number: {
                std::uint64_t& target = cursor.registers[step.index];
                target = step.index == registers::clock ? advance_clock(target, number, width) : number;
                break;
            }
            case terminated_text:
            case sized_text:
                if (!decode_text(step, cursor, values[step.slot])) return false;
                break;
            case packed_array:
            case array:
                if (!decode_array(step, cursor, values[step.slot])) return false;
                break;
            case structure: {
                Value* members = cursor.arena->values(step.count);
                values[step.slot] = Value::structure(step.type, nullptr, members);
                if (!decode(step.options.front().plan, cursor, members)) return false;
                break;
            }
            case variant:
            case optional:
                if (const Plan* chosen = chosen_plan(step, cursor.registers[step.index])) {
                    if (!decode(*chosen, cursor, values + step.slot)) return false;
                } else if (step.action == optional) {
                    values[step.slot] = {};
                } else {
                    return fail(cursor, "a variant's selector matches no option");
                }
                break;
        }
    }
    return true;
}

}  // namespace braid::ctf
