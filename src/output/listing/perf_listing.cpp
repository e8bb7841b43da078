#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <utility>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "execution/etm_trace.hpp"
#include "output/listing/flow_output.hpp"
#include "output/listing/summary.hpp"
#include "output/listing/writers.hpp"

namespace braid::listing {
namespace {

/// Lists the slices of one sink, as if it were a snapshot's buffer.
class SinkListing {
public:
    SinkListing(execution::EtmTrace& trace, const execution::EtmSink& sink, const Options& options,
                const Images& images)
        : trace_(trace),
          options_(options),
          buffer_{sink.name, capture::Input({trace.code_map().name()}), sink.layout()},
          fields_(options.format, buffer_, images),
          totals_(buffer_.layout) {
        for (const execution::EtmUnit& unit : sink.units) {
            buffer_.source_names.push_back(unit.name);
        }
        const std::vector<std::uint8_t> ids = capture::chosen_ids(options);
        for (std::size_t id = 0; id < wanted_.size(); ++id) {
            wanted_[id] = ids.empty() || std::ranges::find(ids, id) != ids.end();
        }
    }

    void list(const execution::EtmSlice& slice) {
        for (const execution::EtmSlice::Part& part : slice.parts) {
            buffer_.parts.push_back(part.bytes);
        }
        if (options_.packets && options_.format != Format::summary) {
            statistics_ = trace_.list_packets(slice, [&](coresight::Packet packet) {
                packet.offset = slice.at(packet.offset).file_offset;
                if (wanted_[packet.source]) write(packet);
                return true;
            });
        } else {
            owners_ = {};
            statistics_ = trace_.list_elements(
                slice, [&](const coresight::Element& element, const execution::Owner& owner) {
                    if (wanted_[element.source]) write(element, owner);
                });
        }
        flush(0);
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

    void write(const coresight::Packet& packet) {
        totals_.count(std::span(&packet, 1));
        end_ = fields_.write(std::span(&packet, 1), text_, end_);
        flush();
    }

    void write(const coresight::Element& element, const execution::Owner& owner) {
        totals_.count(std::span(&element, 1));
        if (options_.format == Format::summary) return;
        if (options_.format == Format::opencsd) {
            end_ = write_opencsd(std::span(&element, 1), buffer_, text_, end_);
        } else {
            if (element.kind == coresight::ElementKind::context ||
                element.kind == coresight::ElementKind::range)
                name_thread(element, owner);
            end_ = fields_.write(element, owner, text_, end_);
        }
        flush();
    }

    void name_thread(const coresight::Element& element, const execution::Owner& owner) {
        if (std::exchange(owners_[element.source], owner.thread) == owner.thread) return;
        const std::string line =
            options_.format == Format::jsonl
                ? fmt::format(R"({{"name":"thread","source":{},"offset":{},"fields":{{{}"name":{}}}}})"
                              "\n",
                              element.source, element.offset, json_origin(owner),
                              json_string(owner.thread->name_text()))
                : fmt::format("{:08x} {:02x} thread {} cpu={}\n", element.offset, element.source,
                              describe_thread(*owner.thread), owner.cpu);
        end_ = put(text_.room(end_, line.size()), line);
    }

    void flush(std::size_t least = 64 << 10) {
        const std::string_view held(text_.begin(), end_);
        if (held.size() < least) return;
        write_standard_output(held);
        end_ = text_.begin();
    }

    execution::EtmTrace& trace_;
    const Options& options_;
    Buffer buffer_;
    FieldWriter fields_;
    std::bitset<coresight::source_limit> wanted_;
    std::array<const execution::Thread*, coresight::source_limit> owners_{};
    TextBuffer text_;
    char* end_ = text_.begin();
    Totals totals_;
    coresight::Statistics statistics_;
};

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
    const Images no_images;
    std::deque<SinkListing> listings;
    for (const execution::EtmSink& sink : capture.sinks) {
        listings.emplace_back(*etm, sink, options, no_images);
    }
    for (const execution::EtmSlice& slice : capture.slices) {
        listings[slice.sink].list(slice);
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
