// All of <braid/timeline.hpp> and <braid/error.hpp>, in C++17, on a recording of trace.c.
#include <braid/timeline.hpp>

#include <algorithm>

#include "check.h"

namespace {

using braid::Event;
using braid::Timeline;
using braid::Value;
using Kind = Value::Kind;

static_assert(count_from_zero(Kind::absent, Kind::boolean, Kind::unsigned_integer, Kind::signed_integer,
                              Kind::real, Kind::text, Kind::array, Kind::structure));
static_assert(sizeof(Value) == 32 && sizeof(braid::RawRecord) == 2 * sizeof(void*));
static_assert(sizeof(Timeline) == sizeof(void*) && sizeof(braid::TimelineOptions) == sizeof(void*) &&
              sizeof(braid::FieldHandle) == sizeof(void*));

const Event& find(Timeline& timeline, std::string_view name) {
    timeline.rewind();
    for (const Event& event : timeline) {
        if (event.name() == name) return event;
    }
    throw braid::Error("an event is missing");
}

static_assert(BRAID_VERSION_MAJOR * 10000 + BRAID_VERSION_MINOR * 100 + BRAID_VERSION_PATCH >= 100);

void read_values(Timeline& timeline) {
    timeline.rewind();
    CHECK(std::count_if(timeline.begin(), timeline.end(),
                        [](const Event& event) { return event.name() == "app:naturals"; }) == 1);
    timeline.rewind();
    Timeline::Iterator second = timeline.begin();
    second++;
    CHECK(second != Timeline::Iterator() && !second->name().empty());

    const Event& naturals = find(timeline, "app:naturals");
    CHECK(naturals["d"].as_unsigned() == UINT64_MAX && naturals["b"].bits() == 16);
    CHECK(throws([&] { naturals["d"].as_signed(); }) && throws([&] { naturals["a"].as_text(); }));
    CHECK(naturals.fields().kind() == Kind::structure && naturals.fields().member_name(1) == "b");
    CHECK(naturals.record().size == 15 && *static_cast<const unsigned char*>(naturals.record().data) == 0xFF);
    CHECK(naturals.pid() > 0 && naturals.tid() == naturals.pid() && !naturals.cpu() &&
          naturals.thread_name().size() < 16);
    CHECK(!naturals["nothing"] && !Value() && !naturals.fields()[std::size_t{99}]);

    const Value others = find(timeline, "app:others").fields();
    CHECK(others["half"].as_real() == 1.5 && others["yes"].as_boolean() &&
          others["below"].as_signed() == -70000);
    CHECK(others["text"].as_text() == "thé \"q\"");

    const braid::FieldHandle open = timeline.field("app:groups", "open");
    CHECK(open && !timeline.field("app:groups", "nothing") && !braid::FieldHandle());
    CHECK(!find(timeline, "app:paid")[open]);
    const Event& groups = find(timeline, "app:groups");
    CHECK(groups[open].size() == 2 && groups[open][1].as_real() == -1.25 &&
          groups["colour"].label() == "blue");
}

void move_about(Timeline& timeline, const std::string& path) {
    const std::int64_t time = find(timeline, "app:paid").time().value();
    timeline.seek(time);
    CHECK(timeline.next()->time() == time);
    timeline.seek(INT64_MAX);
    CHECK(!timeline.next() && timeline.begin() == timeline.end());

    braid::TimelineOptions options;
    const braid::TimelineOptions copy(options.set_sysroot("/").add_offset(path, -1500));
    options = copy;
    Timeline moved({path}, options);
    timeline = Timeline(std::move(moved));
    CHECK(find(timeline, "app:paid").time() == time - 1500);
}

}  // namespace

int main(int count, char** arguments) try {
    CHECK(throws([] { Timeline::open("/no/such/trace"); }));
    Timeline timeline = Timeline::open(arguments[count - 1]);
    const std::vector<std::string> names = timeline.event_names();
    CHECK(std::binary_search(names.begin(), names.end(), "counter:stock"));
    read_values(timeline);
    move_about(timeline, arguments[count - 1]);
    CHECK(timeline.warnings().empty() && !timeline.found_damage());
} catch (const std::exception& error) {
    return fputs(error.what(), stderr), 1;
}
