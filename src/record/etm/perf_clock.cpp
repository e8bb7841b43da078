#include "record/etm/perf_clock.hpp"

#include <sys/prctl.h>

#include <ctime>

#include "clock/clock.hpp"
#include "record/etm/records.hpp"

namespace braid::record {

PerfClock::PerfClock() {
    EventAttributes attributes;
    perf_event_attr& fields = attributes.fields;
    fields.size = PERF_ATTR_SIZE_VER5;
    fields.type = PERF_TYPE_SOFTWARE;
    fields.config = PERF_COUNT_SW_DUMMY;
    fields.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    fields.exclude_kernel = fields.exclude_hv = fields.comm = fields.sample_id_all = 1;
    event_ = Descriptor(EtmSystem::real().open_event(attributes, 0, -1));
    if (event_) ring_.emplace(event_.get(), getpagesize());
}

std::optional<PerfClock::Sample> PerfClock::sample() {
    std::optional<Sample> best;
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    for (int attempt = 0; ring_ && attempt < 4; ++attempt) {
        const std::uint64_t before = clock::system_time(CLOCK_MONOTONIC_RAW);
        prctl(PR_SET_NAME, name);
        const std::uint64_t half = (clock::system_time(CLOCK_MONOTONIC_RAW) - before + 1) / 2;
        std::string records;
        ring_->take(records);
        const std::vector<RecordView> views = split_records(records);
        if (views.empty() || views.back().type() != PERF_RECORD_COMM) continue;
        if (!best || half < best->uncertainty) best = {views.back().origin().time, before + half, half};
    }
    return best;
}

}  // namespace braid::record
