#include "formats/perf/sample_fields.hpp"

#include <linux/perf_event.h>

#include "base/scan.hpp"

namespace braid::perf {
namespace {

using timeline::Field;
using timeline::Kind;
using timeline::Type;
using timeline::Value;
namespace types = timeline::types;

constexpr std::uint64_t with_branch_counters = 1 << 19;
constexpr std::size_t branch_size = 24;

enum CounterMember {
    counter_event,
    counter_value,
    counter_enabled,
    counter_running,
    counter_id,
    counter_lost,
    counter_period,
    counter_members
};
const Type counter_type{
    .kind = Kind::structure,
    .fields = {Field::stored("event", &types::text, counter_event),
               Field::stored("value", &types::u64, counter_value),
               Field::stored("time_enabled", &types::u64, counter_enabled),
               Field::stored("time_running", &types::u64, counter_running),
               Field::stored("id", &types::u64, counter_id), Field::stored("lost", &types::u64, counter_lost),
               Field::stored(std::string(timeline::kept_fields::period), &types::u64, counter_period,
                             Field::Use::hidden)}};
const Type counters_type{.kind = Kind::array, .element = &counter_type};

process::AddressOwner address_owner(bool in_kernel, bool in_user) {
    using enum process::AddressOwner;
    return in_kernel ? kernel : in_user ? process : nobody;
}

/// From asm/perf_regs.h of each architecture.
std::string register_name(std::string_view architecture, unsigned number) {
    std::string_view names;
    if (architecture.starts_with("x86") || architecture.ends_with("86")) {
        names = "ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8 r9 r10 r11 r12 r13 r14 r15";
    } else if (architecture == "aarch64" || architecture == "arm64") {
        if (number < 30) return "x" + std::to_string(number);
        number -= 30;
        names = "lr sp pc";
    } else if (architecture.starts_with("arm")) {
        names = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 fp ip sp lr pc";
    }
    for (unsigned skipped = 0; skipped < number; ++skipped) {
        take_until(names, ' ');
    }
    return std::string(take_until(names, ' '));
}

}  // namespace

struct SampleFields::Reading {
    const TimedRecord& record;
    ByteReader tail;
    timeline::Arena& arena;
    Bytes raw;
    CallChains::Parts callers;
    /// What one step leaves for the next.
    std::uint64_t last = 0;
    std::uint64_t branch_count = 0;
};

SampleFields::SampleFields(const Header& header, const Attribute& attribute, bool is_tracepoint,
                           std::size_t first, formats::Context& context)
    : header_(header),
      attribute_(attribute),
      use_(is_tracepoint ? Field::Use::context : Field::Use::payload),
      first_(first) {
    const auto has = [&](std::uint64_t bit) { return (attribute.sample_type & bit) != 0; };
    const auto hidden = Field::Use::hidden;
    const auto architecture = header.text_feature(architecture_feature);
    add_fixed_fields(is_tracepoint, context.options);
    if (has(PERF_SAMPLE_READ)) add("counters", &counters_type, Action::counters);
    if (has(PERF_SAMPLE_CALLCHAIN)) add_callchain(context);
    if (has(PERF_SAMPLE_RAW)) add("raw", &types::bytes, Action::raw, 0, is_tracepoint ? hidden : use_);
    if (has(PERF_SAMPLE_BRANCH_STACK)) add_branches(context.catalog);
    if (has(PERF_SAMPLE_REGS_USER))
        add_registers("user_regs", Action::user_registers, attribute.user_registers, architecture,
                      context.catalog);
    if (has(PERF_SAMPLE_STACK_USER)) {
        add("user_stack", &types::bytes, Action::stack, 0, hidden);
        add("user_stack_size", &types::u64, Action::last);
    }
    if (has(PERF_SAMPLE_WEIGHT_STRUCT)) {
        add("weight", &types::u64, Action::weight, 0);
        add("weight2", &types::u64, Action::weight, 32);
        add("weight3", &types::u64, Action::weight, 48);
    } else if (has(PERF_SAMPLE_WEIGHT)) {
        add("weight", &types::u64, Action::number);
    }
    if (has(PERF_SAMPLE_DATA_SRC)) add("data_src", &types::address, Action::number);
    if (has(PERF_SAMPLE_TRANSACTION)) add("transaction", &types::address, Action::number);
    if (has(PERF_SAMPLE_REGS_INTR))
        add_registers("intr_regs", Action::registers, attribute.interrupt_registers, architecture,
                      context.catalog);
    if (has(PERF_SAMPLE_PHYS_ADDR)) add("phys_addr", &types::address, Action::number);
    if (has(PERF_SAMPLE_CGROUP)) add("cgroup", &types::u64, Action::number);
    if (has(PERF_SAMPLE_DATA_PAGE_SIZE)) add("data_page_size", &types::u64, Action::number);
    if (has(PERF_SAMPLE_CODE_PAGE_SIZE)) add("code_page_size", &types::u64, Action::number);
    // The kernel writes this last, although its header lists it before the page sizes.
    if (has(PERF_SAMPLE_AUX)) {
        add("aux", &types::bytes, Action::bytes, 0, hidden);
        add("aux_size", &types::u64, Action::last);
    }
    if (!unnamed_.sample) return;
    std::ranges::copy(process::identity_fields(*unnamed_.sample), std::back_inserter(fields_));
    fields_.push_back(process::inlined_field(*unnamed_.sample));
}

void SampleFields::add(std::string name, const Type* type, Action action, std::uint64_t argument,
                       std::optional<Field::Use> use) {
    fields_.push_back(Field::stored(std::move(name), type, first_ + steps_.size(), use.value_or(use_)));
    steps_.push_back({action, type, argument});
}

void SampleFields::add_fixed_fields(bool is_tracepoint, const formats::OpenOptions& options) {
    const Places& places = attribute_.sample;
    const auto hidden = Field::Use::hidden;
    // A tracepoint's address is always the same, and its period nearly always 1.
    const bool is_counted = attribute_.sample_type & PERF_SAMPLE_READ;
    const auto period_use = is_tracepoint && !is_counted ? hidden : use_;
    if (places.ip != Places::absent && options.symbols && (!is_tracepoint || options.tracepoint_profiles)) {
        add_code(is_tracepoint ? hidden : use_);
    } else if (places.ip != Places::absent) {
        add("ip", &types::address, Action::fixed, places.ip, is_tracepoint ? hidden : use_);
    }
    if (places.period != Places::absent) {
        add("period", &types::u64, Action::fixed, places.period, period_use);
    } else if (attribute_.fixed_period || is_counted) {
        add("period", &types::u64, Action::constant, attribute_.fixed_period.value_or(0), period_use);
    }
    if (places.address != Places::absent) add("addr", &types::address, Action::fixed, places.address);
    if (places.id != Places::absent) add("sample_id", &types::u64, Action::fixed, places.id, hidden);
    if (places.stream_id != Places::absent)
        add("stream_id", &types::u64, Action::fixed, places.stream_id, hidden);
}

void SampleFields::add_code(Field::Use use) {
    const auto first = static_cast<std::uint32_t>(first_ + steps_.size());
    unnamed_.sample = first;
    steps_.insert(steps_.end(), process::address_value, {Action::unnamed});
    add("ip", &types::address, Action::fixed, attribute_.sample.ip, use);
    steps_.push_back({Action::owner});
    fields_.push_back(Field::stored("symbol", &types::text, first + process::symbol_value, use));
    fields_.push_back(
        Field::stored("symbol_offset", &types::address, first + process::symbol_offset_value, use));
    fields_.push_back(Field::stored("dso", &types::text, first + process::binary_value, use));
}

void SampleFields::add_callchain(formats::Context& context) {
    timeline::Catalog& catalog = context.catalog;
    const Type* address = catalog.add_type(Type::integer(64, false, header_.order(), 16));
    if (context.options.symbols) unnamed_.callchain = first_ + steps_.size();
    const Type* type =
        catalog.add_type({.kind = Kind::array, .element = catalog.add_type(process::frame_type(address))});
    chains_.emplace(header_, attribute_, type, context.options.symbols);
    chain_step_ = steps_.size();
    add("callchain", type, Action::callchain);
}

void SampleFields::add_branches(timeline::Catalog& catalog) {
    const auto integer = [&](unsigned bits, unsigned base = 10) {
        return catalog.add_type(Type::integer(bits, false, header_.order(), base));
    };
    // struct perf_branch_entry. Its bit fields count from the end that the byte order starts at.
    Type branch{
        .kind = Kind::structure,
        .fields = {Field::at_byte("from", integer(64, 16), 0), Field::at_byte("to", integer(64, 16), 8)}};
    std::uint32_t position = 128;
    for (const auto& [name, bits] : {std::pair{"mispredicted", 1},
                                     {"predicted", 1},
                                     {"in_transaction", 1},
                                     {"abort", 1},
                                     {"cycles", 16},
                                     {"type", 4},
                                     {"speculation", 2},
                                     {"new_type", 4},
                                     {"privilege", 3}}) {
        branch.fields.push_back({name, integer(bits), Field::Place::record, position});
        position += bits;
    }
    const Type list{
        .kind = Kind::array, .element = catalog.add_type(std::move(branch)), .stride = branch_size * 8};
    add("branches", catalog.add_type(list), Action::branches);
    if (attribute_.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
        add("branch_index", &types::i64, Action::last);
    if (attribute_.branch_sample_type & with_branch_counters) {
        add("branch_counters", catalog.add_type(Type::packed_array(integer(64, 16))),
            Action::branch_counters);
    }
}

void SampleFields::add_registers(const std::string& name, Action action, std::uint64_t mask,
                                 std::string_view architecture, timeline::Catalog& catalog) {
    const Type* word = catalog.add_type(Type::integer(64, false, header_.order(), 16));
    Type registers{.kind = Kind::structure};
    for (unsigned number = 0; number < 64; ++number) {
        if (!(mask >> number & 1)) continue;
        const auto known = register_name(architecture, number);
        registers.fields.push_back(Field::at_byte(known.empty() ? "reg" + std::to_string(number) : known,
                                                  word, registers.fields.size() * 8));
    }
    // A tracepoint asks for a single register only to learn the ABI.
    const std::size_t count = registers.fields.size();
    const bool is_noise = use_ == Field::Use::context && count <= 1;
    add(name + "_abi", &types::u64, Action::number, 0, Field::Use::hidden);
    add(name, catalog.add_type(std::move(registers)), action, count, is_noise ? Field::Use::hidden : use_);
}

void SampleFields::set_period(const Value& counter, std::uint64_t period) {
    // It lies in the arena of the batch that is being filled.
    const_cast<Value*>(counter.stored())[counter_period] = Value::integer(period);
}

Value SampleFields::read_counters(Reading& reading) const {
    ByteReader& tail = reading.tail;
    const auto take_if = [&](std::uint64_t bit) {
        return attribute_.read_format & bit ? Value::integer(tail.u64()) : Value();
    };
    // A group starts with its size where a single counter starts with its value.
    const bool is_group = attribute_.read_format & PERF_FORMAT_GROUP;
    const auto first = tail.u64();
    const Value enabled = take_if(PERF_FORMAT_TOTAL_TIME_ENABLED);
    const Value running = take_if(PERF_FORMAT_TOTAL_TIME_RUNNING);
    if (is_group && first > tail.rest().size() / 8) throw CutShort();
    const std::size_t count = is_group ? first : 1;
    Value* counters = reading.arena.values(count);
    for (std::size_t index = 0; index < count; ++index) {
        Value* members = reading.arena.values(counter_members);
        members[counter_value] = Value::integer(is_group ? tail.u64() : first);
        members[counter_enabled] = enabled;
        members[counter_running] = running;
        members[counter_id] = take_if(PERF_FORMAT_ID);
        members[counter_lost] = take_if(PERF_FORMAT_LOST);
        members[counter_period] = Value();
        const Attribute* counted = header_.attribute_of(members[counter_id].as_unsigned());
        members[counter_event] = counted ? Value::text(counted->name) : Value();
        counters[index] = Value::structure(&counter_type, nullptr, members);
    }
    return Value::array(&counters_type, counters, count);
}

[[gnu::always_inline]] inline Value SampleFields::run(const Step& step, Reading& reading) const {
    ByteReader& tail = reading.tail;
    const auto fixed = [&] { return load<std::uint64_t>(reading.record.data + step.argument, tail.order()); };
    const auto as_array = [&](Bytes bytes) {
        return Value::packed_array(step.type, bytes.data(), bytes.size() / (step.type->stride / 8));
    };
    switch (step.action) {
        case Action::fixed:
            return Value::integer(fixed(), step.type);
        case Action::constant:
            return Value::integer(step.argument);
        case Action::number:
            return Value::integer(reading.last = tail.u64(), step.type);
        case Action::unnamed:
            return {};
        case Action::owner: {
            const auto mode = reading.record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
            return Value::integer(static_cast<std::uint64_t>(
                address_owner(mode == PERF_RECORD_MISC_KERNEL, mode == PERF_RECORD_MISC_USER)));
        }
        case Action::counters:
            return read_counters(reading);
        case Action::callchain:
            reading.callers.chain = tail.take_array(tail.u64(), 8);
            return {};
        case Action::raw:
            reading.raw = tail.take(tail.u32());
            return Value::packed_array(step.type, reading.raw.data(), reading.raw.size());
        case Action::branches:
            reading.branch_count = tail.u64();
            if (attribute_.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) reading.last = tail.u64();
            return as_array(reading.callers.branches = tail.take_array(reading.branch_count, branch_size));
        case Action::last:
            return Value::integer(reading.last, step.type);
        case Action::branch_counters:
            return as_array(tail.take_array(reading.branch_count, 8));
        case Action::registers:
        case Action::user_registers: {
            if (reading.last == PERF_SAMPLE_REGS_ABI_NONE) return {};
            const std::uint8_t* registers = tail.take(step.argument * 8).data();
            if (step.action == Action::user_registers)
                reading.callers.registers = {reading.last, attribute_.user_registers, registers};
            return Value::structure(step.type, registers, nullptr);
        }
        case Action::stack: {
            const Bytes room = tail.take(tail.u64());
            reading.last = room.empty() ? 0 : std::min<std::uint64_t>(tail.u64(), room.size());
            if (!room.empty()) reading.callers.stack = room.first(reading.last);
            return as_array(room.first(reading.last));
        }
        case Action::bytes:
            return as_array(tail.take(reading.last = tail.u64()));
        case Action::weight:
            if (step.argument == 0) reading.last = tail.u64();
            return Value::integer(reading.last >> step.argument &
                                  (step.argument == 0 ? UINT32_MAX : UINT16_MAX));
    }
    return {};
}

Bytes SampleFields::read(const TimedRecord& record, Value* values, timeline::Arena& arena) const {
    Reading reading{record, ByteReader(record.body(), header_.order()), arena};
    reading.tail.take(attribute_.sample.size);
    Value* next = values;
    for (const Step& step : steps_) {
        *next++ = run(step, reading);
    }
    if (chains_) values[chain_step_] = chains_->read(record, reading.callers, arena);
    return reading.raw;
}

}  // namespace braid::perf
