#include <algorithm>
#include <bitset>
#include <deque>
#include <utility>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/interruption.hpp"
#include "base/progress.hpp"
#include "coresight/statistics.hpp"
#include "execution/etm_trace.hpp"
#include "output/blocks.hpp"
#include "output/listing/flow_output.hpp"
#include "output/listing/item_block.hpp"
#include "output/listing/summary.hpp"

namespace braid::listing {
namespace {

using ItemBlocks = output::Blocks<ItemBlock>;

/// What one slice adds to the summary and the warnings.
struct SliceSums {
    Totals totals;
    coresight::Statistics statistics;
    execution::Losses losses;
};

/// Lists the slices of one sink, as if it were a snapshot's buffer.
class SinkListing {
public:
    SinkListing(execution::EtmTrace& trace, const execution::EtmSink& sink, const Options& options)
        : trace_(trace),
          options_(options),
          buffer_{sink.name, capture::Input({trace.code_map().name()}), sink.layout()},
          totals_(buffer_.layout) {
        for (const execution::EtmUnit& unit : sink.units) {
            buffer_.source_names.push_back(unit.name);
        }
        const std::vector<std::uint8_t> ids = capture::chosen_ids(options);
        for (std::size_t id = 0; id < wanted_.size(); ++id) {
            wanted_[id] = ids.empty() || std::ranges::find(ids, id) != ids.end();
        }
    }

    const Buffer& buffer() const { return buffer_; }

    /// On any thread.
    SliceSums count(const execution::EtmSlice& slice) const {
        std::size_t count = 0;
        SliceSums sums =
            read_elements(slice, [&](auto elements, auto& /*owner*/) { count += elements.size(); });
        Progress::advance(count);
        return sums;
    }

    SliceSums list_elements(const execution::EtmSlice& slice, ItemBlocks& blocks) const {
        std::array<const execution::Thread*, coresight::source_limit> named{};
        return read_elements(slice, [&](auto elements, const execution::Owner& owner) {
            const coresight::Element& first = elements.front();
            const bool shows_thread =
                first.kind == coresight::ElementKind::context || first.kind == coresight::ElementKind::range;
            blocks.block().add(
                buffer_, elements, owner,
                shows_thread && std::exchange(named[first.source], owner.thread) != owner.thread);
            if (blocks.is_full()) blocks.pass_on();
        });
    }

    SliceSums list_packets(const execution::EtmSlice& slice, ItemBlocks& blocks) const {
        SliceSums sums{Totals(buffer_.layout)};
        sums.statistics = trace_.list_packets(slice, [&](coresight::Packet packet) {
            if (!wanted_[packet.source]) return true;
            packet.offset = slice.file_offset_of(packet.offset);
            sums.totals.count(std::span(&packet, 1));
            blocks.block().add(buffer_, packet);
            if (blocks.is_full()) {
                throw_if_interrupted();
                blocks.pass_on();
            }
            return true;
        });
        return sums;
    }

    /// Call it for each slice in order.
    void add(const execution::EtmSlice& slice, const SliceSums& sums) {
        for (const execution::EtmSlice::Part& part : slice.parts) {
            buffer_.parts.push_back(part.bytes);
        }
        totals_.add(sums.totals);
        statistics_ = statistics_ + sums.statistics;
        trace_.code_map().add(sums.losses);
    }

    /// False if it had damage, or nothing else.
    bool finish() {
        if (buffer_.parts.empty()) return false;
        // The machine names the files that are missing or differ, which says more than addresses.
        for (auto& [id, source] : totals_.sources) {
            source.gaps.clear();
        }
        const bool summarises = options_.format == Format::summary;
        if (summarises) write_standard_output(summarise(shown(), statistics_, totals_));
        warn_of_losses(buffer_, statistics_, totals_, summarises);
        return totals_.damage_count == 0 &&
               std::ranges::any_of(statistics_.sources, [](auto& counts) { return counts.packets != 0; });
    }

private:
    /// Without the processors that never wrote, of which there may be hundreds.
    Buffer shown() const {
        Buffer busy{buffer_.name,
                    capture::Input({buffer_.input.name()}),
                    {buffer_.layout.framing},
                    {},
                    !wanted_.all(),
                    {},
                    buffer_.parts};
        for (std::size_t index = 0; index < buffer_.layout.sources.size(); ++index) {
            const coresight::Source& source = buffer_.layout.sources[index];
            const std::size_t id = source.id.value_or(0);
            if (statistics_.sources[id].bytes == 0 || !wanted_[id]) continue;
            busy.layout.sources.push_back(source);
            busy.source_names.push_back(buffer_.source_names[index]);
        }
        return busy;
    }

    template <class Visit>
    SliceSums read_elements(const execution::EtmSlice& slice, const Visit& visit) const {
        SliceSums sums{Totals(buffer_.layout)};
        const auto take = [&](std::span<const coresight::Element> elements, const execution::Owner& owner) {
            if (!wanted_[elements.front().source]) return;
            sums.totals.count(elements);
            visit(elements, owner);
        };
        sums.statistics = trace_.list_elements(slice, take, sums.losses);
        return sums;
    }

    execution::EtmTrace& trace_;
    const Options& options_;
    Buffer buffer_;
    std::bitset<coresight::source_limit> wanted_;
    Totals totals_;
    coresight::Statistics statistics_;
};

/// Each job decodes whole slices.
void count_slices(execution::EtmTrace& trace, std::deque<SinkListing>& listings) {
    struct Task {
        explicit Task(Jobs& jobs) : job(jobs) {}

        std::optional<SliceSums> sums;
        Job job;
    };
    // Slices differ in size, and the other jobs need work while one has a long one.
    const std::size_t most_ahead = std::size_t{32} * trace.jobs().count();
    const std::vector<execution::EtmSlice>& slices = trace.capture().slices;
    std::deque<Task> tasks;
    auto next = slices.begin();
    for (const execution::EtmSlice& slice : slices) {
        for (; next != slices.end() && tasks.size() < most_ahead; ++next) {
            Task& task = tasks.emplace_back(trace.jobs());
            task.job.start([&, next] { task.sums = listings[next->sink].count(*next); });
        }
        tasks.front().job.finish();
        listings[slice.sink].add(slice, *tasks.front().sums);
        tasks.pop_front();
    }
}

/// A slice's lines take a hundred times its bytes, so no job could keep them until its turn. This thread
/// decodes, which costs less than writing does, and all format.
void list_slices(execution::EtmTrace& trace, std::deque<SinkListing>& listings, const Options& options) {
    if (listings.empty()) return;
    const Images no_images;
    ItemBlocks blocks(trace.jobs(), [&] {
        return std::make_unique<ItemBlock>(options.format, listings.front().buffer(), no_images);
    });
    for (const execution::EtmSlice& slice : trace.capture().slices) {
        SinkListing& listing = listings[slice.sink];
        listing.add(slice, options.packets ? listing.list_packets(slice, blocks)
                                           : listing.list_elements(slice, blocks));
    }
    blocks.flush();
}

}  // namespace

bool list_perf_data(execution::Trace& trace, const Options& options) {
    auto* etm = dynamic_cast<execution::EtmTrace*>(&trace);
    if (!etm) {
        throw UsageError("only CoreSight has packets and elements; for " + trace.protocol() +
                         ", give --calls or --disassemble");
    }
    if (options.format == Format::opencsd) etm->list_idle_cycles();
    const execution::EtmCapture& capture = etm->capture();
    if (capture.slices.empty()) {
        execution::CodeMap& code_map = trace.code_map();
        code_map.warnings().note(code_map.name() + " holds no trace to decode");
        for (const std::string& line : code_map.describe_missing_files()) {
            code_map.warnings().note(code_map.name() + ": " + line);
        }
    }
    std::deque<SinkListing> listings;
    for (const execution::EtmSink& sink : capture.sinks) {
        listings.emplace_back(*etm, sink, options);
    }
    trace.code_map().defer_warnings();
    if (options.format == Format::summary) {
        count_slices(*etm, listings);
    } else {
        list_slices(*etm, listings, options);
    }
    bool is_whole = true;
    for (SinkListing& listing : listings) {
        is_whole &= listing.finish();
    }
    for (const std::string& loss : options.format == Format::summary ? trace.code_map().describe_losses()
                                                                     : std::vector<std::string>()) {
        write_standard_output(terminal_text(loss) + "\n");
    }
    return is_whole;
}

}  // namespace braid::listing
