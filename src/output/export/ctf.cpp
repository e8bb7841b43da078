// One CTF 1.8 trace, with an event class for each form in which the events of a class appear.

#include <fcntl.h>

#include <algorithm>

#include "analysis/chosen_events.hpp"
#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/output.hpp"
#include "output/export/ctf_shapes.hpp"
#include "output/export/formats.hpp"
#include "output/plan_cache.hpp"

namespace braid::output {
namespace {

using timeline::Event;
using timeline::Field;
using timeline::Role;
using timeline::Time;

constexpr std::size_t packet_size = 1 << 18;
constexpr std::size_t most_streams = 64;
constexpr std::size_t most_bytes_held = 32 << 20;
constexpr Time second = 1'000'000'000;
const timeline::Type id_type{.kind = timeline::Kind::signed_integer, .bits = 32};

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

class CtfWriter {
public:
    CtfWriter(query::Selection& selection, PendingOutput& output)
        : selection_(selection),
          output_(output),
          has_times_(selection.start() != timeline::no_time),
          // The clock's values are unsigned.
          origin_seconds_(has_times_ && selection.start() < 0
                              ? std::max<Time>(selection.start() / second - 1, -9'000'000'000)
                              : 0),
          streams_(selection.sources().size()) {}

    /// A gap is no event, but the reader of the export must know of it.
    void write(const timeline::Gap& gap) {
        if (gap.is_implied || gap.hides == 0 || gap.end < selection_.start_of_range()) return;
        const Time earliest = latest_ != timeline::no_time
                                  ? latest_
                                  : std::max(selection_.start_of_range(), selection_.start());
        Event event{.time = std::max(gap.begin, earliest),
                    .event_class = selection_.catalog().gap_class(),
                    .source = static_cast<std::uint16_t>(gap.source)};
        timeline::Arena arena;
        store_gap(gap, event, arena);
        write(event);
    }

    void write(const Event& event) {
        Plan& plan = plans_.get(*event.event_class, make_plan);
        // In place: copying a member that was only just stored would stall.
        members_.resize(identity_members + plan.fields.size());
        Member* member = members_.data();
        const auto id_of = [](std::int32_t id) {
            return id == timeline::no_id ? timeline::Value()
                                         : timeline::Value::integer(static_cast<std::uint64_t>(id), &id_type);
        };
        *member++ = {"pid", id_of(event.pid)};
        *member++ = {"tid", id_of(event.tid)};
        *member++ = {"cpu_id", id_of(event.cpu)};
        *member++ = {"pid_namespace",
                     event.pid_namespace == 0 ? timeline::Value() : id_of(event.pid_namespace)};
        *member++ = {"procname", event.thread_name && !plan.names_thread
                                     ? timeline::Value::text(*event.thread_name)
                                     : timeline::Value()};
        for (const Field* field : plan.fields) {
            *member++ = {field->name, event[*field]};
        }
        if (!has_same_form(plan)) find_form(plan, *event.event_class);

        const std::uint64_t time = clock_value(event.time);
        latest_ = std::max(latest_, event.time);
        Stream& stream = stream_for(event.source, time);
        held_ -= stream.events.size();
        if (stream.events.empty()) stream.first = std::max(time, stream.last);
        stream.last = std::max(time, stream.last);
        append_integer(stream.events, plan.id, 4);
        if (has_times_) append_integer(stream.events, stream.last, 8);
        for (std::size_t index = 0; index < members_.size(); ++index) {
            shapes_.write(stream.events, *plan.shapes[index], members_[index].value);
        }
        held_ += stream.events.size();
        if (stream.events.size() >= packet_size) flush(stream);
        if (held_ > most_bytes_held) flush_all();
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
    static constexpr std::size_t identity_members = 5;

    struct Plan {
        /// The context, then the payload.
        std::vector<const Field*> fields;
        std::size_t context_size = 0;
        bool names_thread = false;
        std::map<std::vector<const Shape*>, std::uint32_t> forms;
        /// Of the latest event, for each of its members.
        std::vector<const Shape*> shapes;
        std::uint32_t id = 0;
    };

    struct Stream {
        std::string name;
        std::string events;
        std::uint64_t first = 0;
        std::uint64_t last = 0;
    };

    static Plan make_plan(const timeline::EventClass& event_class) {
        Plan plan;
        for (const Field::Use use : {Field::Use::context, Field::Use::payload}) {
            plan.context_size = identity_members + plan.fields.size();
            for (const Field& field : event_class.fields()) {
                // A reader makes a mark's message from its name and arguments.
                const bool is_message =
                    event_class.role == Role::mark && &field == event_class.fields().data();
                const bool is_kept =
                    field.use == Field::Use::hidden && timeline::kept_fields::has(field.name);
                if ((is_kept ? Field::Use::payload : field.use) != use || is_message) continue;
                plan.fields.push_back(&field);
                plan.names_thread |= use == Field::Use::context && field.name == "procname";
            }
        }
        return plan;
    }

    /// A quick test, which fails for any array or structure.
    bool has_same_form(const Plan& plan) const {
        return std::ranges::equal(members_, plan.shapes, [](const Member& member, const Shape* shape) {
            if (!member.value) return !shape->type;
            return member.value.kind() < timeline::Kind::array && &member.value.type() == shape->type &&
                   is_empty_text(member.value) == shape->is_empty_text;
        });
    }

    void find_form(Plan& plan, const timeline::EventClass& event_class) {
        plan.shapes.clear();
        for (std::size_t index = 0; index < members_.size(); ++index) {
            const bool is_first = index == 0 || index == plan.context_size;
            plan.shapes.push_back(shapes_.of_member(
                members_[index], is_first ? nullptr : &members_[index - 1], index < plan.context_size));
        }
        const auto [form, is_new] = plan.forms.try_emplace(plan.shapes, next_id_);
        plan.id = form->second;
        if (!is_new) return;

        std::string_view model = model_of(event_class);
        std::vector<std::pair<std::string_view, const Shape*>> scopes[2];
        for (std::size_t index = 0; index < members_.size(); ++index) {
            if (!members_[index].value) continue;
            scopes[index >= plan.context_size].emplace_back(members_[index].name, plan.shapes[index]);
            // With any model, braid hides the lengths again.
            if (model.empty() && plan.shapes[index]->length == Shape::Length::added) model = "braid:event";
        }
        classes_ += "\nevent {\n    name = " + tsdl_string(event_class.name) +
                    ";\n    id = " + std::to_string(next_id_++) + ";\n";
        if (!model.empty()) classes_ += "    model.emf.uri = " + tsdl_string(model) + ";\n";
        if (event_class.log_level >= 0)
            classes_ += "    loglevel = " + std::to_string(*event_class.log_level) + ";\n";
        if (!scopes[0].empty()) classes_ += "    context := " + declare_structure(scopes[0], true) + ";\n";
        classes_ += "    fields := " + declare_structure(scopes[1]) + ";\n};\n";
    }

    std::uint64_t clock_value(Time time) {
        if (!has_times_) return 0;
        if (time < origin_seconds_ * second) {
            ++moved_;
            time = std::max(selection_.start(), origin_seconds_ * second);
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
        std::string header;
        append_integer(header, 0xC1FC1FC1, 4);
        if (has_times_) {
            append_integer(header, stream.first, 8);
            append_integer(header, stream.last, 8);
        }
        const std::uint64_t bits = 8 * (header.size() + 16 + stream.events.size());
        append_integer(header, bits, 8);
        append_integer(header, bits, 8);
        const Descriptor file = open_to_append(stream.name);
        write_all(file.get(), header, output_.name());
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
    bool has_times_;
    Time origin_seconds_;
    /// By source.
    std::vector<std::vector<Stream>> streams_;
    std::size_t held_ = 0;
    Time latest_ = timeline::no_time;
    Shapes shapes_;
    PlanCache<Plan> plans_;
    std::vector<Member> members_;

    std::string classes_;
    /// From 1, since readers take a run of zeros for damage.
    std::uint32_t next_id_ = 1;
    std::uint64_t moved_ = 0;
};

}  // namespace

void write_ctf(query::Selection& selection, PendingOutput& output) {
    CtfWriter writer(selection, output);
    analysis::ChosenEvents chosen(selection, false);
    selection.read([&](const query::Batch& batch) {
        for (const Event* event : chosen.choose(batch)) {
            writer.write(*event);
        }
        for (const timeline::Change& change : batch.changes) {
            if (const auto* gap = std::get_if<timeline::Gap>(&change)) writer.write(*gap);
        }
        return true;
    });
    writer.finish();
}

}  // namespace braid::output
