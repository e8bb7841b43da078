#include "formats/recording/bundling.hpp"

#include <algorithm>
#include <map>

#include "formats/ctf/packet_summary.hpp"
#include "timeline/filter.hpp"
#include "timeline/meaning.hpp"
#include "timeline/sieve.hpp"

namespace braid::recording {
namespace {

using timeline::Interval;

void add_gap(const timeline::Gap& gap, std::vector<Interval>& apart) {
    // At its end, there may be a loss that names no thread.
    apart.emplace_back(gap.hides & timeline::Gap::scopes ? gap.begin : gap.end, gap.end);
}

void join_overlapping(std::vector<Interval>& intervals) {
    std::ranges::sort(intervals);
    std::vector<Interval> joined;
    for (const auto& [begin, end] : intervals) {
        if (joined.empty() || begin > joined.back().second) joined.emplace_back(begin, end);
        joined.back().second = std::max(joined.back().second, end);
    }
    intervals = std::move(joined);
}

class BundlingStream final : public timeline::Stream {
public:
    BundlingStream(std::unique_ptr<timeline::Stream> events, std::span<const Piece> pieces,
                   std::span<const timeline::Gap> gaps, timeline::Stream* kernel, std::uint64_t kernel_size)
        : events_(std::move(events)), kernel_(kernel), kernel_size_(kernel_size) {
        for (const Piece& piece : pieces) {
            traces_.push_back(piece.trace.data());
        }
        for (const timeline::Gap& gap : gaps) {
            add_gap(gap, gaps_);
        }
    }

    std::span<timeline::Event> next() override { return events_->next(); }
    void seek(timeline::Time time) override { events_->seek(time); }

    bool demand(const timeline::Demand& wanted) override {
        if (!wanted.takes_bundles) return sift(events_, wanted);
        const bool is_listing = wanted.rows == timeline::Demand::listing;
        if (surveyed_ != wanted.range || is_listing)
            survey(wanted.range, is_listing ? wanted.filter : nullptr);
        timeline::Demand demand = wanted;
        std::uint16_t stream_count = 0;

        if (apart_) {
            demand.apart.insert(demand.apart.end(), apart_->begin(), apart_->end());
            join_overlapping(demand.apart);
            demand.for_bundles = std::make_shared<timeline::Demand>(demand);
            demand.stream_count = &stream_count;
        }
        return sift(events_, demand);
    }

private:
    /// A listing shows the spans around each event that its `filter` chooses.
    void survey(Interval range, const timeline::Filter* filter) {
        surveyed_ = range;
        apart_.reset();
        std::vector<ctf::PacketSummary> packets;
        for (const auto& trace : traces_) {
            summarise_packets(*trace, range, packets);
        }
        // Bundles must repay a second reading of the kernel's events.
        std::uint64_t size = 1 << 20;
        for (const ctf::PacketSummary& packet : packets) {
            size += packet.size;
        }
        if (size < kernel_size_) return;
        apart_ = gaps_;
        add_overlaps(packets);
        if (kernel_) add_kernel_events(range, filter);
    }

    /// A signal handler that interrupts an event writes to a packet of its own, and its spans lie within
    /// those of the other.
    void add_overlaps(std::vector<ctf::PacketSummary>& packets) {
        std::ranges::sort(packets, {},
                          [](const auto& each) { return std::tie(each.pid, each.tid, each.times); });
        for (std::size_t index = 1; index < packets.size(); ++index) {
            const ctf::PacketSummary& earlier = packets[index - 1];
            ctf::PacketSummary& later = packets[index];
            if (earlier.pid != later.pid || earlier.tid != later.tid ||
                later.times.first >= earlier.times.second)
                continue;
            apart_->emplace_back(later.times.first, std::min(later.times.second, earlier.times.second));
            later.times.second = std::max(later.times.second, earlier.times.second);
        }
    }

    /// Those that rename code or threads, or end spans.
    void add_kernel_events(Interval range, const timeline::Filter* filter) {
        using namespace timeline::meaning;
        kernel_->demand({.rows = timeline::Demand::sums});
        kernel_->seek(range.first);
        std::map<const timeline::EventClass*, timeline::EarlyTest> tests;
        const auto may_be_listed = [&](const timeline::Event& event) {
            const timeline::EventClass& event_class = *event.event_class;
            if (event_class.meaning->is<SystemCallExit>()) return filter->selects(event_class);
            auto test = tests.find(&event_class);
            if (test == tests.end())
                test = tests.emplace(&event_class, filter->early_test(event_class)).first;
            return test->second(event) != timeline::EarlyTest::Verdict::no;
        };
        for (std::span<timeline::Event> events;
             !(events = kernel_->next()).empty() && events.front().time <= range.second;) {
            for (const timeline::Event& event : events) {
                const timeline::Meaning& said = *event.event_class->meaning;
                if (said.is<Gap>()) add_gap(read_gap(event), *apart_);
                if (said.is<Mapping, Exec, ThreadName, ExitRecord, Loss>() ||
                    (filter && may_be_listed(event)))
                    apart_->emplace_back(event.time, event.time);
            }
        }
    }

    std::unique_ptr<timeline::Stream> events_;
    timeline::Stream* kernel_;
    std::uint64_t kernel_size_;
    std::vector<std::shared_ptr<const ctf::TraceData>> traces_;
    std::vector<Interval> gaps_;
    std::optional<Interval> surveyed_;
    /// Nothing if bundles are not worth making.
    std::optional<std::vector<Interval>> apart_;
};

}  // namespace

std::unique_ptr<timeline::Stream> with_bundles(std::unique_ptr<timeline::Stream> events,
                                               std::span<const Piece> pieces,
                                               std::span<const timeline::Gap> gaps, timeline::Stream* kernel,
                                               std::uint64_t kernel_size) {
    return std::make_unique<BundlingStream>(std::move(events), pieces, gaps, kernel, kernel_size);
}

}  // namespace braid::recording
