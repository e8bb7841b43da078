// One CTF 1.8 trace, with an event class for each form in which the events of a class appear.

#include <fcntl.h>

#include <algorithm>

#include "analysis/chosen_events.hpp"
#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/output.hpp"
#include "output/blocks.hpp"
#include "output/export/ctf_block.hpp"
#include "output/export/formats.hpp"

namespace braid::output {
namespace {

using timeline::Event;
using timeline::Role;
using timeline::Time;

constexpr std::size_t packet_size = 1 << 18;
constexpr std::size_t most_streams = 64;
constexpr std::size_t most_bytes_held = 32 << 20;
constexpr Time second = 1'000'000'000;

/// How braid knows an event's role when it reads the export.
std::string_view model_of(const timeline::EventClass& event_class) {
    constexpr std::pair<Role, std::string_view> models[] = {{Role::bookkeeping, "braid:bookkeeping"},
                                                            {Role::lost, "braid:lost"},
                                                            {Role::gap, "braid:missing"},
                                                            {Role::sample, "braid:sample"},
                                                            {Role::span_begin, "braid:span_begin"},
                                                            {Role::span_end, "braid:span_end"},
                                                            {Role::function_begin, "braid:function_begin"},
                                                            {Role::function_end, "braid:function_end"},
                                                            {Role::async_begin, "braid:async_begin"},
                                                            {Role::async_end, "braid:async_end"},
                                                            {Role::cpu_switch, "braid:switch"},
                                                            {Role::counter, "braid:counter"},
                                                            {Role::mark, "braid:mark"}};
    for (const auto& [role, model] : models) {
        if (role == event_class.role) return model;
    }
    return event_class.stable ? "braid:stable" : "";
}

/// Gives encoded events their headers, and puts them into streams.
class CtfWriter {
public:
    CtfWriter(query::Selection& selection, PendingOutput& output)
        : selection_(selection),
          output_(output),
          start_(selection.start()),
          has_times_(selection.start() != timeline::no_time),
          // The clock's values are unsigned.
          origin_seconds_(has_times_ && selection.start() < 0
                              ? std::max<Time>(selection.start() / second - 1, -9'000'000'000)
                              : 0),
          streams_(selection.sources().size()) {}

    void write(std::span<const CtfBlock::Encoded> events, const char* bytes) {
        std::size_t begin = 0;
        for (const CtfBlock::Encoded& event : events) {
            if (event.form->id == 0) event.form->id = declare(*event.form);
            const std::uint64_t time = clock_value(event.time);
            Stream& stream = stream_for(event.source, time);
            held_ -= stream.events.size();
            if (stream.events.empty()) stream.first = std::max(time, stream.last);
            stream.last = std::max(time, stream.last);
            char header[16];
            stream.events.append(
                header, put_integer(put_integer(header, event.form->id, 4), stream.last, has_times_ ? 8 : 0) -
                            header);
            stream.events.append(bytes + begin, event.end - begin);
            begin = event.end;
            held_ += stream.events.size();
            if (stream.events.size() >= packet_size) flush(stream);
            if (held_ > most_bytes_held) flush_all();
        }
    }

    void finish() {
        flush_all();
        write_all(open_to_append("metadata").get(), preamble() + classes_, output_.name());
        if (moved_ != 0) {
            selection_.warnings().note(std::to_string(moved_) +
                                       " events have no time, or one too far out of order for CTF; in the "
                                       "export, each has that of an event near it");
        }
    }

private:
    struct Stream {
        std::string name;
        std::string events;
        std::uint64_t first = 0;
        std::uint64_t last = 0;
    };

    /// Returns its ID. Each block has its own copy of a form.
    std::uint32_t declare(const CtfForm& form) {
        const timeline::EventClass& event_class = *form.event_class;
        // From 1, since readers take a run of zeros for damage.
        const auto [known, is_new] = ids_.try_emplace({&event_class, form.members}, ids_.size() + 1);
        if (!is_new) return known->second;

        std::string_view model = model_of(event_class);
        Members scopes[2];
        for (std::size_t index = 0; index < form.members.size(); ++index) {
            const Shape& shape = *form.members[index].second;
            if (!shape.type) continue;
            scopes[index >= form.context_size].push_back(form.members[index]);
            // With any model, braid hides the lengths again.
            if (model.empty() && shape.length == Shape::Length::added) model = "braid:event";
        }
        classes_ += "\nevent {\n    name = " + tsdl_string(event_class.name) +
                    ";\n    id = " + std::to_string(known->second) + ";\n";
        if (!model.empty()) classes_ += "    model.emf.uri = " + tsdl_string(model) + ";\n";
        if (event_class.log_level >= 0)
            classes_ += "    loglevel = " + std::to_string(*event_class.log_level) + ";\n";
        if (!scopes[0].empty()) classes_ += "    context := " + declare_structure(scopes[0], true) + ";\n";
        classes_ += "    fields := " + declare_structure(scopes[1]) + ";\n};\n";
        return known->second;
    }

    std::uint64_t clock_value(Time time) {
        if (!has_times_) return 0;
        if (time < origin_seconds_ * second) {
            ++moved_;
            time = std::max(start_, origin_seconds_ * second);
        }
        return static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(origin_seconds_ * second);
    }

    /// Time must not step back within a stream, so an event that does goes to another.
    Stream& stream_for(std::uint32_t source, std::uint64_t time) {
        std::vector<Stream>& streams = streams_[source];
        for (Stream& stream : streams) {
            if (stream.last <= time) return stream;
        }
        if (streams.size() < most_streams) {
            const std::string owner = streams_.size() == 1 ? "" : "-of-" + std::to_string(source);
            return streams.emplace_back(Stream{"stream-" + std::to_string(streams.size()) + owner});
        }
        ++moved_;
        return streams.back();
    }

    /// There may be more streams than descriptors, so none is kept open.
    Descriptor open_to_append(const std::string& name) const {
        Descriptor file(
            open(join_path(output_.folder(), name).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
        if (!file) throw_errno("cannot create " + join_path(output_.name(), name));
        return file;
    }

    void flush(Stream& stream) {
        char header[48];
        char* out = put_integer(header, 0xC1FC1FC1, 4);
        if (has_times_) out = put_integer(put_integer(out, stream.first, 8), stream.last, 8);
        const std::uint64_t bits = 8 * (out - header + 16 + stream.events.size());
        out = put_integer(put_integer(out, bits, 8), bits, 8);
        const Descriptor file = open_to_append(stream.name);
        write_all(file.get(), std::string_view(header, out), output_.name());
        write_all(file.get(), stream.events, output_.name());
        held_ -= stream.events.size();
        stream.events.clear();
    }

    void flush_all() {
        for (std::vector<Stream>& streams : streams_) {
            for (Stream& stream : streams) {
                if (!stream.events.empty()) flush(stream);
                stream.events.shrink_to_fit();
            }
        }
    }

    /// What tells the machines and PID namespaces of the sources apart.
    std::string environment() const {
        const auto describe = [](const process::Source& source, const std::string& prefix) {
            std::string text = prefix + "system_wide = " + (source.is_system_wide ? "1; " : "0; ");
            if (source.platform != process::Source::Platform::linux_kernel)
                text += prefix + "platform = " + tsdl_string(name_of(source.platform)) + "; ";
            if (!source.hostname.empty())
                text += prefix + "hostname = " + tsdl_string(source.hostname) + "; ";
            if (!source.boot_id.empty()) text += prefix + "boot_id = " + tsdl_string(source.boot_id) + "; ";
            if (source.pid_namespace)
                text += prefix + "pid_namespace = " + std::to_string(*source.pid_namespace) + "; ";
            return text;
        };
        const std::span<const process::Source> sources = selection_.sources();
        if (sources.size() == 1) return describe(sources.front(), "");
        std::string text = "sources = " + std::to_string(sources.size()) + ";\n";
        const auto& namespaces = selection_.machines().namespaces();
        if (namespaces.size() == 1 && !namespaces.front().label.empty())
            text += "    hostname = " + tsdl_string(namespaces.front().label) + ";\n";
        for (std::size_t index = 0; index < sources.size(); ++index) {
            text += "    " + describe(sources[index], "source_" + std::to_string(index) + "_") + "\n";
        }
        return text;
    }

    std::string preamble() const {
        std::string text = R"(/* CTF 1.8 */

typealias integer { size = 8; align = 8; } := u8;
typealias integer { size = 32; align = 8; } := u32;
typealias integer { size = 64; align = 8; } := u64;
typealias floating_point { exp_dig = 8; mant_dig = 24; align = 8; } := f32;
typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;

trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };

env { tracer_name = "braid-export"; )";
        if (selection_.unit() != timeline::TimeUnit::nanoseconds)
            text.append("braid_time_unit = \"").append(name_of(selection_.unit())).append("\"; ");
        text += environment() + "};\n";
        if (has_times_) {
            text +=
                "\nclock { name = timeline; freq = 1000000000; offset_s = " +
                std::to_string(origin_seconds_) + (selection_.on_wall_clock() ? "; absolute = true" : "") +
                "; };\ntypealias integer { size = 64; align = 8; map = clock.timeline.value; } := moment;\n";
        }
        return text + "\nstream {\n    packet.context := struct { " +
               (has_times_ ? "moment timestamp_begin; moment timestamp_end; " : "") +
               "u64 content_size; u64 packet_size; };\n    event.header := struct { u32 id; " +
               (has_times_ ? "moment timestamp; " : "") + "};\n};\n";
    }

    query::Selection& selection_;
    PendingOutput& output_;
    Time start_;
    bool has_times_;
    Time origin_seconds_;
    /// By source.
    std::vector<std::vector<Stream>> streams_;
    std::size_t held_ = 0;
    std::map<std::pair<const timeline::EventClass*, Members>, std::uint32_t> ids_;
    std::string classes_;
    std::uint64_t moved_ = 0;
};

/// A gap is no event, but the reader of the export must know of it. `latest` is the time of the events so
/// far.
void add_gap(const timeline::Gap& gap, query::Selection& selection, Time& latest, CtfBlock& block) {
    if (gap.is_implied || gap.hides == 0 || gap.end < selection.start_of_range()) return;
    if (latest == timeline::no_time) latest = std::max(selection.start_of_range(), selection.start());
    Event event{.time = latest = std::max(gap.begin, latest),
                .event_class = selection.catalog().gap_class(),
                .source = static_cast<std::uint16_t>(gap.source)};
    // Its memory goes to the blocks' Keeper.
    timeline::Arena arena;
    store_gap(gap, event, arena);
    block.add(event);
}

}  // namespace

void write_ctf(query::Selection& selection, PendingOutput& output) {
    CtfWriter writer(selection, output);
    Shapes shapes;
    Blocks<CtfBlock> blocks(selection.jobs(), [&] {
        return std::make_unique<CtfBlock>(shapes, std::bind_front(&CtfWriter::write, &writer));
    });
    analysis::ChosenEvents chosen(selection, false);
    Time latest = timeline::no_time;
    selection.read([&](const query::Batch& batch) {
        for (const Event* event : chosen.choose(batch)) {
            blocks.block().add(*event);
            latest = std::max(latest, event->time);
        }
        for (const timeline::Change& change : batch.changes) {
            if (const auto* gap = std::get_if<timeline::Gap>(&change))
                add_gap(*gap, selection, latest, blocks.block());
        }
        if (blocks.is_full()) blocks.pass_on();
        return true;
    });
    blocks.flush();
    writer.finish();
}

}  // namespace braid::output
