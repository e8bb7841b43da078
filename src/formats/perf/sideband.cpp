#include "formats/perf/sideband.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include "kernel_abi/perf_records.hpp"
#include "timeline/stored_class.hpp"

namespace braid::perf {
namespace {

using timeline::Batch;
using timeline::Event;
using timeline::Role;
using timeline::Value;
namespace types = timeline::types;

constexpr auto hidden = timeline::Field::Use::hidden;

void take_thread(ByteReader& body, Event& event) {
    event.pid = body.u32();
    event.tid = body.u32();
}

Value take_id(ByteReader& body) {
    return Value::signed_integer(static_cast<std::int32_t>(body.u32()));
}

}  // namespace

MappingRecord::MappingRecord(const TimedRecord& record, ByteReader& body)
    : pid(body.u32()),
      tid(body.u32()),
      start(body.u64()),
      size(body.u64()),
      offset(body.u64()),
      is_data(record.misc & PERF_RECORD_MISC_MMAP_DATA) {
    if (record.type == PERF_RECORD_MMAP2) {
        const Bytes identity = body.take(24);
        if (record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            build_id = symbols::format_build_id(identity.subspan(4, std::min<std::size_t>(identity[0], 20)));
        } else if (ByteReader file(identity, body.order()); file.u32() == kernel_abi::hashed_file_device &&
                                                            file.u32() == kernel_abi::hashed_file_device) {
            build_id = symbols::id_from_hash(file.u64());
        }
        const auto protection = body.u32();
        is_data |= protection != 0 && !(protection & PROT_EXEC);
        body.u32();
    }
    path = body.padded_string(body.rest().size());
    const auto mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    in_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
    in_kernel = mode == PERF_RECORD_MISC_KERNEL;
}

process::Mapping MappingRecord::resolve(symbols::Binaries& binaries) const {
    return {is_kernel_image() && start == 0 ? offset : start, start + std::min(size, ~start), offset,
            &binaries.get(is_kernel_image() ? symbols::kernel_path : path, build_id)};
}

Sideband::Sideband(const Header& header, const Survey& survey, process::Symbolizer& symbolizer,
                   formats::Context& context)
    : header_(header),
      survey_(survey),
      context_(context),
      symbolizer_(symbolizer),
      saved_symbols_(header),
      jit_code_(symbolizer.binaries(), header.attributes().front().clock == CLOCK_MONOTONIC),
      mapping_class_(add_stored_class(context.catalog, "braid:mmap", Role::bookkeeping,
                                      {{"address", &types::address},
                                       {"size", &types::address},
                                       {"offset", &types::address},
                                       {"path", &types::text},
                                       {"build_id", &types::text},
                                       {"guest", &types::boolean, hidden}})),
      name_class_(
          add_stored_class(context.catalog, "braid:thread", Role::bookkeeping, {{"name", &types::text}})),
      exec_class_(
          add_stored_class(context.catalog, "braid:exec", Role::bookkeeping, {{"name", &types::text}})),
      fork_class_(add_stored_class(context.catalog, "braid:fork", Role::bookkeeping,
                                   {{"parent_pid", &types::i64},
                                    {"parent_tid", &types::i64},
                                    {timeline::kept_fields::was_running, &types::boolean, hidden}})),
      exit_class_(add_stored_class(context.catalog, "braid:exit", Role::bookkeeping, {})),
      switch_class_(add_stored_class(context.catalog, "braid:switch", Role::cpu_switch,
                                     {{"direction", &types::text}, {"preempted", &types::boolean}})),
      wide_switch_class_(add_stored_class(context.catalog, "braid:switch", Role::cpu_switch,
                                          {{"direction", &types::text},
                                           {"preempted", &types::boolean},
                                           {"other_pid", &types::i64},
                                           {"other_tid", &types::i64}})),
      throttle_class_(
          add_stored_class(context.catalog, "braid:throttle", Role::event, {{"event", &types::text}})),
      unthrottle_class_(
          add_stored_class(context.catalog, "braid:unthrottle", Role::event, {{"event", &types::text}})) {
    for (const auto& [path, id] : header.build_ids()) {
        symbolizer_.binaries().expect(path, id);
    }
    reset();
}

void Sideband::reset() {
    symbolizer_.forget_kernel();
    jit_code_.reset();
    lost_in_rings_ = survey_.lost_in_rings;
}

void Sideband::describe(Event& event, const timeline::EventClass* kind, Values values, Batch& batch) {
    Value* stored = batch.arena().values(values.size());
    std::ranges::copy(values, stored);
    event.event_class = kind;
    event.stored = stored;
}

void Sideband::add_mapping(const TimedRecord& record, ByteReader& body, Event& event, Batch& batch) {
    const MappingRecord mapped(record, body);
    const process::Mapping mapping = mapped.resolve(symbolizer_.binaries());
    symbols::Binary& binary = *mapping.binary;
    if (mapped.is_kernel_image()) symbolizer_.anchor_kernel(binary, mapped.kernel_symbol(), mapped.offset);
    if (context_.options.symbols && !mapped.in_guest) {
        saved_symbols_.supply(mapping);
        if (mapped.in_kernel) symbolizer_.map_kernel(mapping);
        if (!mapped.in_kernel && !mapped.is_data) jit_code_.see_mapping(mapped.pid, mapped.path);
    }
    event.pid = mapped.in_kernel ? timeline::no_id : mapped.pid;
    event.tid = mapped.in_kernel ? timeline::no_id : mapped.tid;
    describe(event, mapping_class_,
             {Value::integer(mapped.start, &types::address), Value::integer(mapped.size, &types::address),
              Value::integer(mapped.offset, &types::address), Value::text(mapped.path),
              binary.build_id().empty() ? Value() : Value::text(binary.build_id()),
              Value::integer(mapped.in_guest, &types::boolean)},
             batch);
}

void Sideband::add_jit_code(std::int32_t pid, std::int32_t tid, const TimedRecord& record, Time time,
                            Batch& batch) {
    for (const JitCode::Change& change : jit_code_.take(pid, static_cast<std::uint64_t>(record.time))) {
        const process::Mapping& code = change.mapping;
        Event& event = batch.add(time, mapping_class_);
        event.pid = pid;
        event.tid = tid;
        describe(event, mapping_class_,
                 {Value::integer(code.start, &types::address),
                  Value::integer(code.end - code.start, &types::address),
                  Value::integer(code.file_offset, &types::address), Value::text(code.binary->path()),
                  Value::text(code.binary->build_id()), Value::integer(0, &types::boolean)},
                 batch);
    }
}

void Sideband::prepare_for(const TimedRecord& sample, Time time, Batch& batch) {
    const Places& places = sample.attribute->sample;
    if (jit_code_.is_empty() || !context_.options.symbols || sample.size < places.size) return;
    Event author;
    identify(author, sample.data, places, header_.order());
    add_jit_code(author.pid, author.tid, sample, time, batch);
}

void Sideband::add_task(const TimedRecord& record, ByteReader& body, Event& event, Batch& batch) {
    event.pid = body.u32();
    const Value parent_pid = take_id(body);
    event.tid = body.u32();
    const Value parent_tid = take_id(body);
    if (record.type == PERF_RECORD_EXIT) return describe(event, exit_class_, {}, batch);
    const bool was_running = record.misc & PERF_RECORD_MISC_FORK_EXEC;
    if (const auto parent = static_cast<std::int32_t>(parent_pid.as_signed());
        parent != event.pid && !was_running && context_.options.symbols) {
        // The child gets the generated code that its parent has by now.
        jit_code_.see_new_program(event.pid);
        add_jit_code(parent, static_cast<std::int32_t>(parent_tid.as_signed()), record, event.time, batch);
    }
    describe(event, fork_class_,
             {parent_pid, parent_tid, was_running ? Value::integer(1, &types::boolean) : Value()}, batch);
}

void Sideband::add_switch(const TimedRecord& record, ByteReader& body, Event& event, Batch& batch) {
    const bool is_out = record.misc & PERF_RECORD_MISC_SWITCH_OUT;
    const bool is_preempted = record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    const bool has_other = record.type == PERF_RECORD_SWITCH_CPU_WIDE;
    describe(
        event, switch_class_,
        {Value::text(is_out ? "out" : "in"), is_out ? Value::integer(is_preempted, &types::boolean) : Value(),
         has_other ? take_id(body) : Value(), has_other ? take_id(body) : Value()},
        batch);
}

std::uint64_t Sideband::newly_lost(const TimedRecord& record, ByteReader& body) {
    constexpr std::uint16_t dropped_by_a_filter = 1 << 15;
    if (record.type == PERF_RECORD_LOST) body.u64();
    const auto count = body.u64();
    if (record.type == PERF_RECORD_LOST) return count;
    if (record.misc & dropped_by_a_filter) return 0;
    if (record.has_own_time || !(record.attribute->read_format & PERF_FORMAT_LOST)) return count;
    // perf ends with each event's total, which includes what the rings have already reported.
    const auto repeated = std::min(count, lost_in_rings_);
    lost_in_rings_ -= repeated;
    return count - repeated;
}

void Sideband::add(const TimedRecord& record, Time time, Batch& batch) {
    Event event{.time = time};
    const Places& trailer = record.attribute->trailer;
    ByteReader body(record.body(), header_.order());
    if (record.has_own_time || (trailer.time == Places::absent && record.size >= trailer.size)) {
        identify(event, record.data + record.size - trailer.size, trailer, header_.order());
    }
    switch (record.type) {
        case PERF_RECORD_MMAP:
        case PERF_RECORD_MMAP2:
            add_mapping(record, body, event, batch);
            break;
        case PERF_RECORD_COMM: {
            take_thread(body, event);
            if (record.misc & PERF_RECORD_MISC_COMM_EXEC) jit_code_.see_new_program(event.pid);
            const std::string_view name = body.padded_string(body.rest().size());
            describe(event, record.misc & PERF_RECORD_MISC_COMM_EXEC ? exec_class_ : name_class_,
                     {Value::text(name)}, batch);
            break;
        }
        case PERF_RECORD_FORK:
        case PERF_RECORD_EXIT:
            add_task(record, body, event, batch);
            break;
        case PERF_RECORD_SWITCH:
        case PERF_RECORD_SWITCH_CPU_WIDE:
            add_switch(record, body, event, batch);
            break;
        case PERF_RECORD_THROTTLE:
        case PERF_RECORD_UNTHROTTLE:
            describe(event, record.type == PERF_RECORD_THROTTLE ? throttle_class_ : unthrottle_class_,
                     {Value::text(record.attribute->name)}, batch);
            break;
        case PERF_RECORD_LOST:
        case PERF_RECORD_LOST_SAMPLES:
            if (const auto count = newly_lost(record, body)) {
                describe(event, context_.catalog.lost_class(), {Value::integer(count)}, batch);
            }
            break;
    }
    if (!event.event_class) return;

    batch.add(time, event.event_class) = event;
}

}  // namespace braid::perf
