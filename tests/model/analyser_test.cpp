#include "analysis/analyser.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "query/traces.hpp"
#include "rounds.hpp"

namespace braid::test::model {
namespace {

/// Collects scopes and functions.
class NestedSpans final : public analysis::Sink {
public:
    void span_end(const analysis::Thread& thread, const analysis::Span& span,
                  const analysis::Event* /*event*/) override {
        if (!span.nests()) return;
        // Where an unfinished span is given up depends on the other threads' last event.
        by_thread[thread.index].insert(fmt::format(
            "{} {} depth={} {}", span.name->qualified(), span.begin - epoch, span.depth,
            span.unfinished ? "unfinished" : fmt::format("{} children={}", span.end - epoch, span.children)));
    }

    std::map<std::uint32_t, Facts> by_thread;
};

struct Pass {
    explicit Pass(const query::Selection& selection) : analyser(selection.sources(), names, spans) {}

    analysis::Names names;
    NestedSpans spans;
    analysis::Analyser analyser;
};

TEST(Model, OneThreadsEventsAreEnoughForItsScopes) {
    for_each_history(48, [](Round& round) {
        query::Traces traces(round.traces, {}, {}, [](const auto&...) {});
        timeline::Filter filter({});
        query::Selection selection(traces.take_timeline(), filter);
        selection.seek(timeline::no_time);
        Pass whole(selection);
        for (query::Batch batch; selection.next(batch);) {
            whole.analyser.see(batch);
        }
        whole.analyser.finish();

        std::map<std::uint32_t, Pass> passes;
        std::size_t count = 0;
        for (const auto& [thread, spans] : whole.spans.by_thread) {
            passes.try_emplace(thread, selection);
            count += spans.size();
        }
        const auto true_count = std::ranges::count_if(round.history.spans, [](const TrueSpan& span) {
            return span.begin_in != none && span.kind != TrueSpan::Kind::async;
        });
        round.expect("the number of spans", {std::to_string(true_count)}, {std::to_string(count)});

        selection.rewind();
        for (query::Batch batch; selection.next(batch);) {
            for (const timeline::Event& event : batch.events) {
                if (const auto own = passes.find(event.thread->index); own != passes.end())
                    own->second.analyser.see(event, true);
            }
            for (auto& [thread, pass] : passes) {
                pass.analyser.apply(batch.changes, true);
            }
        }
        for (auto& [thread, pass] : passes) {
            pass.analyser.finish();
            round.expect(fmt::format("thread number {}", thread), whole.spans.by_thread[thread],
                         pass.spans.by_thread[thread]);
        }
    });
}

}  // namespace
}  // namespace braid::test::model
