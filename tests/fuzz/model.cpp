#include "fuzz/model.hpp"

#include "analysis/analyser.hpp"
#include "analysis/profiles.hpp"
#include "fuzz/target.hpp"

namespace braid::fuzz {
namespace {

class CheckedProfiles final : public analysis::Profiles {
public:
    using Profiles::Profiles;

    void span_begin(const timeline::Thread& thread, analysis::Span& span,
                    const timeline::Event& event) override {
        ++open_count;
        Profiles::span_begin(thread, span, event);
    }

    void span_end(const timeline::Thread& thread, const analysis::Span& span,
                  const timeline::Event* event) override {
        --open_count;
        require(span.begin <= span.end && span.children <= span.duration(), "a span holds its children");
        Profiles::span_end(thread, span, event);
    }

    void state(const timeline::Thread& thread, const analysis::StateInterval& interval) override {
        timeline::Time& end = state_ends_.try_emplace(thread.index, timeline::no_time).first->second;
        require(interval.begin >= end && interval.begin < interval.end, "a thread's states do not overlap");
        end = interval.end;
    }

    std::int64_t open_count = 0;

private:
    std::map<std::uint32_t, timeline::Time> state_ends_;
};

}  // namespace

void analyse(std::vector<formats::Source> sources, formats::Context& context) {
    constexpr std::size_t most_events = 5000;
    context.catalog.finish_trace(0);
    query::Timeline timeline{&context.catalog, &context.warnings};
    for (formats::Source& source : sources) {
        timeline.sources.push_back(source.info.processes);
        timeline.streams.push_back(timeline::with_end(std::move(source.events), context.catalog));
    }
    timeline::Filter everything({});
    query::Selection selection(std::move(timeline), everything);
    selection.rewind();

    analysis::Names names;
    CheckedProfiles profiles(names, analysis::CallTree::Detail::paths);
    Jobs jobs(1);
    profiles.begin_samples(jobs);

    analysis::Analyser analyser(selection.sources(), names, profiles);
    query::Batch batch;
    for (std::size_t count = 0; count < most_events && selection.next(batch);
         count += batch.events.size() + 1) {
        analyser.see(batch);
    }
    analyser.finish();
    profiles.end_samples();

    require(profiles.open_count == 0, "each span that begins also ends");
}

}  // namespace braid::fuzz
