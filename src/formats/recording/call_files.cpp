#include "formats/recording/call_files.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "kernel_abi/file_notes.hpp"
#include "timeline/gap.hpp"

namespace braid::recording {
namespace {

using kernel_abi::Argument;
using kernel_abi::Effect;
using timeline::Event;
using timeline::Value;
namespace meaning = timeline::meaning;

/// Leaves out `.` and doubled slashes. `..` stays, since the part before it may be a link, unless that part
/// is within a `path` that the kernel resolved.
void extend_path(std::string& path, std::string_view relative, bool is_resolved) {
    if (path == "/") path.clear();
    while (!relative.empty()) {
        const std::string_view part = take_until(relative, '/');
        if (part.empty() || part == ".") continue;
        is_resolved &= part == "..";
        is_resolved ? path.resize(path.empty() ? 0 : path.rfind('/')) : void(path.append("/").append(part));
    }
    if (path.empty()) path = "/";
}

/// The kernel's tracepoint ends a long path so.
bool was_cut_short(std::string_view copy) {
    constexpr std::size_t shortest_cut = 60;
    return copy.size() >= shortest_cut && copy.ends_with("...");
}

bool maps_no_file(const OpenCall& call) {
    constexpr std::uint64_t anonymous = 0x20;
    return call.signature->effect == Effect::maps && (call.arguments[3] & anonymous) != 0;
}

}  // namespace

std::optional<CallFiles::Note> CallFiles::Note::of(const timeline::EventClass& event_class) {
    namespace notes = kernel_abi::file_notes;
    const timeline::Type& in = *event_class.type;
    if (event_class.name == notes::argument)
        return Note{Kind::argument, {in, "index"}, {in, "is_read"}, {in, "text"}};
    if (event_class.name == notes::descriptor)
        return Note{Kind::descriptor, {in, "fd"}, {}, {in, "path"}, {in, "address"}};
    if (event_class.name == notes::already_open)
        return Note{Kind::already_open, {in, "fd"}, {in, "close_on_exec"}, {in, "path"}};
    return std::nullopt;
}

CallFiles::Caller& CallFiles::caller_of(const Event& event) {
    if (!last_caller_.second || last_caller_.first != event.tid)
        last_caller_ = {event.tid, &callers_[event.tid]};
    last_caller_.second->pid = event.pid;
    return *last_caller_.second;
}

void CallFiles::forget_caller(std::int32_t tid) {
    callers_.erase(tid);
    last_caller_ = {};
}

void CallFiles::restart() {
    callers_.clear();
    last_caller_ = {};
    tables_.clear();
    unsure_until_ = timeline::no_time;
}

void CallFiles::see_note(const Note& note, const Event& event) {
    const std::int32_t subject = note.subject(event);
    if (note.kind == Note::Kind::argument) {
        if (static_cast<std::size_t>(subject) >= kernel_abi::most_arguments) return;
        Caller& caller = caller_of(event);
        caller.texts.at(subject) = note.text(event);
        caller.read_texts = (caller.read_texts & ~(1U << subject)) | unsigned{note.flag(event) != 0}
                                                                         << subject;
        return;
    }
    const auto keep = [&](std::string_view text) { return text.empty() ? nullptr : catalog_.intern(text); };
    const NamedFile file{keep(note.text(event)), keep(note.address(event))};
    if (note.kind == Note::Kind::descriptor && is_watched_ && is_sure(event))
        caller_of(event).noted[subject] = file;
    if (note.kind == Note::Kind::already_open && follows(event))
        tables_.set(event, subject, file, note.flag(event) != 0);
}

/// The thread that called `exec` takes over the ID of its process.
void CallFiles::see_exec(const Event& event) {
    const auto is_executing = [&](const auto& each) {
        const OpenCall& call = each.second.call;
        return each.second.pid == event.pid && call.signature && call.signature->effect == Effect::executes;
    };
    auto former = callers_.find(event.tid);
    if (former == callers_.end() || !is_executing(*former))
        former = std::ranges::find_if(callers_, is_executing);
    const std::int32_t former_tid = former == callers_.end() ? event.tid : former->first;
    if (former_tid != event.tid) {
        const OpenCall call = former->second.call;
        forget_caller(former_tid);
        forget_caller(event.tid);
        caller_of(event).call = call;
    }
    if (!is_watched_) tables_.exec(event, former_tid);
}

void CallFiles::see_change(const Event& event) {
    const timeline::Meaning& said = *event.event_class->meaning;
    if (said.is<meaning::Gap>()) {
        const timeline::Gap gap = timeline::read_gap(event);
        if (!(gap.hides & timeline::Gap::kernel) || gap.cause == timeline::Gap::Cause::outside) return;
        unsure_until_ = std::max(unsure_until_, gap.end);
        callers_.clear();
        last_caller_ = {};
        tables_.forget_names();
    } else if (said.is<meaning::ForkRecord>()) {
        const auto& fork = said.as<meaning::ForkRecord>();
        const Event parent{.pid = fork.parent_pid(event), .tid = fork.parent_tid(event)};
        forget_caller(event.tid);
        if (!is_watched_) tables_.fork(parent, event, caller_of(parent).call);
    } else if (said.is<meaning::ExitRecord>()) {
        forget_caller(event.tid);
        tables_.exit(event);
    } else if (said.is<meaning::Exec>() && said.as<meaning::Exec>().is_record) {
        see_exec(event);
    }
}

void CallFiles::see_foreign_call(const Event& event) {
    if (is_watched_) return;
    const kernel_abi::Signature closes_all{.effect = Effect::closes_range};
    tables_.enter(event, {.signature = &closes_all, .arguments = {0, UINT32_MAX}});
    tables_.set(event, kernel_abi::working_directory, {}, false);
}

NamedFile CallFiles::find(const Caller& caller, const Event& event, std::int32_t descriptor) {
    if (follows(event)) return tables_.find(event, descriptor);
    const auto found = caller.noted.find(descriptor);
    return found == caller.noted.end() ? NamedFile() : found->second;
}

/// The file that the argument at `index` names, if it is a descriptor or a path.
NamedFile CallFiles::resolve(const Caller& caller, const Event& event, std::size_t index) {
    const OpenCall& call = caller.call;
    const auto& kinds = call.signature->arguments;
    if (kinds.at(index) == Argument::fd)
        return call.descriptor(index) < 0 ? NamedFile() : find(caller, event, call.descriptor(index));

    const bool has_base = index > 0 && kinds.at(index - 1) == Argument::at;
    const std::int32_t base = has_base ? call.descriptor(index - 1) : kernel_abi::working_directory;
    const bool is_read = (caller.read_texts >> index & 1) != 0;
    const std::string_view text = is_read ? caller.texts.at(index) : std::string_view();
    if (text.empty()) {
        const bool means_base = base >= 0 && (is_read || call.arguments.at(index) == 0);
        return means_base ? find(caller, event, base) : NamedFile();
    }
    joined_.clear();
    if (!text.starts_with('/')) {
        const std::string* folder = find(caller, event, base).path;
        if (!folder || !folder->starts_with('/')) return {};
        joined_ = *folder;
    }
    extend_path(joined_, text, is_watched_);
    return {catalog_.intern(joined_)};
}

void CallFiles::enter(const CallClass& call, Caller& caller, const Event& event) {
    OpenCall& open = caller.call = {.signature = call.signature, .time = event.time};
    std::size_t count = 0;
    for (std::size_t index = 0; index < kernel_abi::most_arguments && call.arguments[index]; ++index) {
        open.arguments[index] = call.arguments[index](event);
        if (const std::string_view copy = call.copies[index] ? call.copies[index](event) : "";
            call.copies[index] && open.arguments[index] != 0 && !was_cut_short(copy)) {
            caller.texts[index] = copy;
            caller.read_texts |= 1U << index;
        }
        const Argument kind = call.signature->arguments[index];
        if ((kind == Argument::fd || kind == Argument::path) && !maps_no_file(open))
            (count++ == 0 ? open.file : open.to_file) = resolve(caller, event, index);
    }
    if (call.signature->effect == Effect::copies_backward) std::swap(open.file, open.to_file);
    if (follows(event)) tables_.enter(event, open);
}

void CallFiles::leave(const CallClass& call, Caller& caller, const Event& event) {
    OpenCall& open = caller.call;
    const kernel_abi::Signature& signature = *call.signature;
    const bool was_entered = open.signature == &signature;
    if (!was_entered) open = {};
    const auto result = static_cast<std::int64_t>(call.arguments[0](event));
    const bool made_descriptor = signature.returns_descriptor() && result >= 0;
    NamedFile& made = signature.effect == Effect::accepts ? open.to_file : open.file;
    const auto descriptor = static_cast<std::int32_t>(result);
    if (is_watched_) {
        // These have links resolved, and the address that the socket has by now.
        const NamedFile noted = made_descriptor ? find(caller, event, descriptor) : NamedFile();
        if (noted.path) made = noted;
        if (was_entered && signature.effect == Effect::addresses)
            open.file = find(caller, event, open.descriptor(0));
    } else if (was_entered && follows(event)) {
        if (made_descriptor && (signature.function == "socket" || signature.function.starts_with("accept")))
            made = {catalog_.intern("socket:[" + std::to_string(event.pid) + "/" +
                                    std::to_string(descriptor) + "]")};
        tables_.leave(event, open, result);
    }
    open.signature = nullptr;
}

void CallFiles::see_call(const CallClass& call, Event& event, timeline::Arena& arena) {
    Caller& caller = caller_of(event);
    call.is_exit ? leave(call, caller, event) : enter(call, caller, event);
    const unsigned read_texts = std::exchange(caller.read_texts, 0);
    if (call.all_values == call.own_values) return;

    Value* values = arena.values(call.all_values);
    std::copy_n(event.stored, call.own_values, values);
    const auto store = [&](std::optional<std::uint32_t> place, const std::string* text) {
        if (place) values[*place] = text ? Value::text(*text) : Value();
    };
    store(call.path_value, caller.call.file.path);
    store(call.to_path_value, caller.call.to_file.path);
    store(call.address_value, caller.call.file.address);
    for (std::size_t index = 0; index < kernel_abi::most_arguments; ++index) {
        if (const auto place = call.text_values[index])
            values[*place] = read_texts >> index & 1 ? Value::text(arena.copy(caller.texts[index]))
                                                     : call.copies[index].value(event);
    }
    event.stored = values;
}

}  // namespace braid::recording
