#include "process/code_names.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "symbols/declaration_key.hpp"

namespace braid::process {
namespace {

using timeline::Field;
using timeline::Value;

/// See timeline::kept_fields::inlined.
std::string describe_inlined(const Location& location) {
    std::string text;
    for (symbols::InlinedFunction& function : location.named_by->inlined_at(location.address)) {
        std::ranges::replace(function.name, '\n', ' ');
        if (!function.start || symbols::is_declaration_key(*function.start)) text += '-';
        text.append(function.start ? hexadecimal(*function.start) : "")
            .append(" ")
            .append(function.name)
            .append("\n");
    }
    return text;
}

}  // namespace

Field inlined_field(std::uint32_t first) {
    return Field::stored(std::string(timeline::kept_fields::inlined), &timeline::types::text,
                         first + inlined_value, Field::Use::hidden);
}

std::array<Field, 2> identity_fields(std::uint32_t first) {
    namespace kept = timeline::kept_fields;
    return {Field::stored(std::string(kept::binary_id), &timeline::types::address, first + binary_id_value,
                          Field::Use::hidden),
            Field::stored(std::string(kept::function_address), &timeline::types::address,
                          first + function_address_value, Field::Use::hidden)};
}

timeline::Type frame_type(const timeline::Type* address) {
    const auto [binary_id, function_address] = identity_fields(0);
    return {.kind = timeline::Kind::structure,
            .fields = {Field::at_byte("ip", address, 0),
                       Field::stored("symbol", &timeline::types::text, symbol_value),
                       Field::stored("dso", &timeline::types::text, binary_value), binary_id,
                       function_address, inlined_field(0)}};
}

const Value* CodeNames::values_of(const Location& location, Kind kind, symbols::Binaries& binaries) {
    if (!location.binary) return no_names[0];
    const bool is_function = !location.symbol.empty() || kind == Kind::function_start;
    const auto start = is_function ? std::optional(location.address - location.offset) : std::nullopt;
    const auto [found, is_new] =
        values_.try_emplace({location.binary, start,
                             kind == Kind::sampled && location.named_by ? describe_inlined(location) : ""});
    Values& values = found->second;
    if (!is_new) return values.data();
    if (location.symbol.empty()) binaries.warn_if_missing(*location.binary);
    if (!location.symbol.empty()) values[symbol_value] = Value::text(location.symbol);
    if (!location.binary->path().empty()) values[binary_value] = Value::text(location.binary->path());
    // Generated code has no lasting address, so it is known by its name.
    const bool is_generated = location.binary->is_generated();
    values[binary_id_value] = Value::integer(
        is_generated ? stable_hash(location.symbol) : location.binary->id(), &timeline::types::address);
    values[function_size_value] = Value::integer(location.symbol_size);
    if (start && !is_generated)
        values[function_address_value] = Value::integer(*start, &timeline::types::address);
    // A CTF export gives an empty text another form, and the frames of a chain must all have one.
    const std::string_view inlined = std::get<std::string>(found->first);
    values[inlined_value] = Value::text(inlined.empty() ? "-" : inlined);
    return values.data();
}

inline const CodeNames::Cached& CodeNames::find(const Spaces& spaces, AddressOwner owner,
                                                std::uint64_t address, Kind kind) {
    static const Cached nothing{.values = no_names[0]};
    const bool in_kernel = owner == AddressOwner::kernel;
    const bool in_process = owner == AddressOwner::process && spaces.process;
    if (!in_kernel && !in_process) return nothing;

    const void* space = in_kernel ? &spaces.symbolizer : spaces.process->identity();
    const std::uint64_t generation = generation_ << 1 | static_cast<unsigned>(kind);
    const std::uint64_t hash = (address ^ reinterpret_cast<std::uintptr_t>(space) << 16) * 0x9E3779B97F4A7C15;
    Cached& cached = cache_[hash >> (64 - cache_bits)];
    if (cached.address != address || cached.space != space || cached.generation != generation) [[unlikely]] {
        const Location location = in_kernel ? spaces.symbolizer.locate_in_kernel(address)
                                            : Symbolizer::locate(*spaces.process, address);
        cached = {space, address, generation, values_of(location, kind, spaces.symbolizer.binaries()),
                  location.offset};
    }
    return cached;
}

const Value* CodeNames::of_function(std::uint64_t address, Symbolizer& symbolizer, const Mappings* mappings) {
    if (cache_.empty()) cache_.resize(std::size_t{1} << cache_bits);
    return find({symbolizer, mappings}, AddressOwner::process, address, Kind::function_start).values;
}

void CodeNames::name(timeline::Event& event, Symbolizer& symbolizer, const Mappings* mappings) {
    const timeline::Unnamed& unnamed = event.event_class->unnamed;
    if (unnamed.named_class) {
        const std::uint64_t address = event[event.event_class->fields()[0]].as_unsigned();
        event.stored = of_function(address, symbolizer, mappings);
        event.event_class = unnamed.named_class;
        return;
    }

    if (cache_.empty()) cache_.resize(std::size_t{1} << cache_bits);
    const Spaces spaces{symbolizer, mappings};
    // These lie in the memory of the event's batch, which its reader may change.
    auto* const stored = const_cast<Value*>(event.stored);
    if (unnamed.sample) {
        Value* const values = stored + *unnamed.sample;
        const Cached& found = find(spaces, static_cast<AddressOwner>(values[owner_value].as_unsigned()),
                                   values[address_value].as_unsigned(), Kind::sampled);
        std::copy_n(found.values, code_values, values);
        if (values[symbol_value])
            values[symbol_offset_value] = Value::integer(found.offset, &timeline::types::address);
    }
    if (!unnamed.callchain) return;
    Value& chain = stored[*unnamed.callchain];
    unwinder_.unwind(chain, mappings, symbolizer.binaries().warner());
    for (Value& frame : std::span(const_cast<Value*>(chain.elements()), chain.size())) {
        const std::uintptr_t kind =
            (reinterpret_cast<std::uintptr_t>(frame.stored()) - reinterpret_cast<std::uintptr_t>(no_names)) /
            sizeof no_names[0];
        if (kind >= std::size(no_names)) continue;
        // A call may be the last instruction of its function, so a return address is looked up inside it.
        const std::uint64_t address = frame[0].as_unsigned() - kind / 3;
        frame = Value::structure(
            &frame.type(), frame.record(),
            find(spaces, static_cast<AddressOwner>(kind % 3), address, Kind::sampled).values);
    }
}

}  // namespace braid::process
