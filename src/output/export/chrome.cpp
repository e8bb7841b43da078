// The Trace Event Format, in its object form.

#include <utility>

#include "output/export/formats.hpp"
#include "output/export/tracks.hpp"
#include "output/plan_cache.hpp"
#include "output/values.hpp"

namespace braid::output {
namespace {

bool is_thread(const Track& track) {
    return track.kind == Track::Kind::thread || track.kind == Track::Kind::lane;
}

/// The format has only processes and threads, so other tracks get IDs that no real one has.
std::string place_of(const Track& track) {
    constexpr std::int64_t invented = 2'000'000'000;
    const Track* root = &track;
    while (root->parent) {
        root = root->parent;
    }
    std::string process =
        ",\"pid\":" + std::to_string(track.pid == timeline::no_id ? invented + root->id : track.pid);
    if (is_thread(track))
        return process + ",\"tid\":" +
               std::to_string(track.kind == Track::Kind::thread ? track.tid : invented + track.id);
    if (track.kind == Track::Kind::async)
        return process + R"(,"tid":0,"cat":"span","id":)" + std::to_string(track.id);
    return process;
}

/// Each event starts with a comma.
class ChromeWriter final : public TrackWriter {
public:
    explicit ChromeWriter(timeline::Time start) : start_(start) {}

    void declare(const Track& track) override {
        if (track.name.empty() || (!is_thread(track) && track.parent)) return;
        char* out = start_event(track, 'M', is_thread(track) ? "thread_name" : "process_name");
        out_ = put(put_text(put(out, R"(,"args":{"name":)"), track.name), "}}");
    }

    void write(const Track& track, const TrackEvent& event) override {
        const std::string_view phases = track.kind == Track::Kind::async ? "beiC" : "BEiC";
        char* out = start_event(track, phases[static_cast<std::size_t>(event.kind)], event.name);
        out = put_microseconds(put(out, ",\"ts\":"), event.time);
        has_arguments_ = false;
        if (event.kind == TrackEvent::Kind::counter) {
            out = put_argument(out, "value", timeline::Value::real(event.value));
        }
        if (event.event) {
            for (const auto& [name, field] : arguments_.get(*event.event->event_class, flat_fields)) {
                out = put_argument(out, name, (*event.event)[*field]);
            }
        }
        for (const auto& [name, value] : event.details) {
            out = put_argument(out, name, value);
        }
        out_ = put(out, has_arguments_ ? "}}" : "}");
    }

private:
    char* put_text(char* out, std::string_view text) {
        return put_any_value<Notation::json>(buffer_, buffer_.room(out), timeline::Value::text(text));
    }

    char* start_event(const Track& track, char phase, std::string_view name) {
        auto& [id, place] = places_[track.id % places_.size()];
        if (std::exchange(id, track.id) != track.id) place.assign(place_of(track));
        char* out = put(buffer_.room(out_), ",\n{\"ph\":\"");
        *out++ = phase;
        return place.write(buffer_, put_text(put(out, "\",\"name\":"), name));
    }

    /// Readers hold times in doubles, which keep nanoseconds only if they count from the start of the trace.
    char* put_microseconds(char* out, timeline::Time time) const {
        const std::uint64_t elapsed =
            static_cast<std::uint64_t>(std::max(time, start_)) - static_cast<std::uint64_t>(start_);
        out = put(put_decimal(out, elapsed / 1000), ".");
        return put_spread(out, spread_digits(elapsed % 1000) >> 40, 3);
    }

    char* put_argument(char* out, std::string_view name, const timeline::Value& value) {
        if (!value) return out;
        out = put_text(put(out, std::exchange(has_arguments_, true) ? "," : ",\"args\":{"), name);
        return put_value<Notation::json>(buffer_, put(buffer_.room(out), ":"), value);
    }

    timeline::Time start_;
    /// Of recent tracks, with their IDs.
    std::vector<std::pair<std::uint32_t, Snippet>> places_{1024};
    PlanCache<std::vector<NamedField>> arguments_;
    bool has_arguments_ = false;
};

}  // namespace

void write_chrome(query::Selection& selection, PendingOutput& output) {
    const timeline::Time start = selection.start();
    const std::string opening = R"({"displayTimeUnit":"ns","otherData":{"start_ns":")" +
                                std::to_string(start == timeline::no_time ? 0 : start) +
                                R"("},"traceEvents":[)";
    bool has_begun = false;
    const auto write = [&](std::string_view text) {
        if (!std::exchange(has_begun, true)) {
            output.write(opening);
            text.remove_prefix(text.starts_with(','));
        }
        output.write(text);
    };
    write_tracks(selection, [&] { return std::make_unique<ChromeWriter>(start); }, write);
    write("\n]}\n");
}

}  // namespace braid::output
