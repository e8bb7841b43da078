#include "formats/perf/process_notes.hpp"

#include <algorithm>

#include "kernel_abi/process_notes.hpp"
#include "timeline/stored_class.hpp"

namespace braid::perf {

using kernel_abi::ProcessNote;
using timeline::Value;

ProcessNotes::ProcessNotes(const Header& header, timeline::Catalog& catalog) : order_(header.order()) {
    namespace types = timeline::types;
    if (!header.is_pipe() || !header.attributes().front().asks_for_switches()) return;
    list_type_ = catalog.add_type({.kind = timeline::Kind::array, .element = &types::text});
    arguments_class_ = add_stored_class(catalog, "braid:arguments", timeline::Role::bookkeeping,
                                        {{"arguments", list_type_},
                                         {"parent_pid", &types::i64},
                                         {"cut", &types::boolean},
                                         {"detached", &types::boolean}});
    status_class_ = add_stored_class(
        catalog, "braid:status", timeline::Role::bookkeeping,
        {{"exit_code", &types::i64}, {"signal", &types::i64}, {"detached", &types::boolean}});
}

Value ProcessNotes::split(std::string_view arguments, timeline::Arena& arena) const {
    const auto count = static_cast<std::size_t>(std::ranges::count(arguments, '\0'));
    Value* elements = arena.values(count);
    for (std::size_t index = 0; index < count; ++index) {
        const std::size_t size = arguments.find('\0');
        elements[index] = Value::text(arguments.substr(0, size));
        arguments.remove_prefix(size + 1);
    }
    return Value::array(list_type_, elements, count);
}

void ProcessNotes::add(const TimedRecord& record, Time time, timeline::Batch& batch) const {
    if (!arguments_class_ || record.size < sizeof(ProcessNote)) return;
    ByteReader body(record.body(), order_);
    const auto pid = static_cast<std::int32_t>(body.u32());
    const auto tid = static_cast<std::int32_t>(body.u32());
    body.take(sizeof(ProcessNote::values));
    if (body.u32() != ProcessNote::own_magic) return;
    const auto kind = body.u16();
    const auto flags = body.u16();
    const auto number = static_cast<std::int32_t>(body.u32());
    const std::string_view arguments = as_text(body.take(body.u32()));
    if (kind != ProcessNote::arguments && kind != ProcessNote::status) return;

    const auto flag = [&](ProcessNote::Flag bit) {
        return flags & bit ? Value::integer(1, &timeline::types::boolean) : Value();
    };
    Value* stored = batch.arena().values(4);
    if (kind == ProcessNote::arguments) {
        stored[0] = split(arguments, batch.arena());
        stored[1] = number > 0 ? Value::signed_integer(number) : Value();
        stored[2] = flag(ProcessNote::is_cut);
        stored[3] = flag(ProcessNote::is_detached);
    } else {
        const int signal = number & 0x7f;
        stored[0] = signal == 0 ? Value::signed_integer(number >> 8 & 0xff) : Value();
        stored[1] = signal != 0 ? Value::signed_integer(signal) : Value();
        stored[2] = flag(ProcessNote::is_detached);
    }
    timeline::Event& event =
        batch.add(time, kind == ProcessNote::arguments ? arguments_class_ : status_class_);
    event.pid = pid;
    event.tid = tid;
    event.stored = stored;
}

}  // namespace braid::perf
