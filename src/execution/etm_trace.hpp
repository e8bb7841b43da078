#pragma once

#include <braid/coresight/decoder.hpp>

#include "execution/timestamp_fit.hpp"
#include "execution/trace.hpp"

namespace braid::execution {

/// A CoreSight trace source.
struct EtmUnit {
    coresight::Source source;  ///< Without a memory, its code comes from the machine's mappings
    std::int32_t cpu = timeline::no_id;
    std::string name;

    bool has_timestamps() const {
        return source.config.trcconfigr & 1U << 11 || source.config.etmcr & 1U << 28;
    }
};

/// Sources whose trace goes to one place.
struct EtmSink {
    std::string name;
    coresight::Framing framing = coresight::Framing::aligned;
    std::vector<EtmUnit> units;

    coresight::Layout layout() const;
};

/// Bytes from one sink that start afresh.
struct EtmSlice {
    struct Part {
        Bytes bytes;
        std::uint64_t file_offset = 0;
        bool is_mapped = false;  ///< Its pages can be read from the file again
    };

    std::vector<Part> parts;
    std::size_t sink = 0;
    /// The moments between which it was written.
    Time begin = timeline::no_time;
    Time end = timeline::end_of_time;
    std::int32_t cpu = timeline::no_id;
    std::int32_t tid = timeline::no_id;  ///< Who was running at its end
    bool lacks_start = false;
    bool lacks_end = false;
    /// For trace without timestamps: the time at an offset, as another source in its buffer tells.
    std::function<Time(std::uint64_t)> time_at;

    std::uint64_t size() const;
    /// From `offset` to the end of the part that holds it, or `most` bytes.
    Part at(std::uint64_t offset, std::uint64_t most = UINT64_MAX) const;
    std::uint64_t file_offset_of(std::uint64_t offset) const {
        return parts.size() == 1 ? parts.front().file_offset + offset : at(offset).file_offset;
    }
};

struct EtmCapture {
    std::vector<EtmSink> sinks;
    std::vector<EtmSlice> slices;  ///< In order of `end`
    bool has_times = false;        ///< Moments are times
    /// From a timestamp to the records' clock, if that is known.
    std::function<Time(std::uint64_t)> convert;
    /// Of the slices' `time_at`.
    timeline::TimeUnit offset_unit = timeline::TimeUnit::nanoseconds;
    std::shared_ptr<const void> owner;  ///< Of the bytes and the memories
};

/// CoreSight trace, from a perf.data or a snapshot.
class EtmTrace final : public Trace {
public:
    /// Ranges of one source, or one element of another kind. Offsets are in the file.
    using ElementVisitor = std::function<void(std::span<const coresight::Element>, const Owner&)>;
    /// Offsets are in the slice. Returns false to stop.
    using PacketVisitor = std::function<bool(const coresight::Packet&)>;

    EtmTrace(std::shared_ptr<CodeMap> code_map, EtmCapture capture);
    ~EtmTrace() override;

    std::string protocol() const override;
    Timing timing() override;
    bool has_times() override;
    timeline::TimeUnit unit() override;
    const std::vector<Piece>& pieces() override;
    std::size_t most_at_once() const override;
    bool may_hide_tasks() const override;

    std::unique_ptr<PieceDecoder> open(std::size_t piece, Time from, bool wants_times,
                                       Detail detail) override;

    const EtmCapture& capture() const { return capture_; }
    /// As `Config::lists_idle_cycles`, before anything is decoded.
    void list_idle_cycles();
    /// Each returns the sums for what it read. Any threads may list slices at once.
    coresight::Statistics list_elements(const EtmSlice& slice, const ElementVisitor& visit, Losses& losses);
    coresight::Statistics list_packets(const EtmSlice& slice, const PacketVisitor& visit,
                                       std::uint64_t from = 0, std::uint64_t to = UINT64_MAX);

private:
    friend class SliceDecoder;
    struct ElementEngine;
    struct PacketEngine;

    static constexpr std::uint64_t frame_size = 16;
    /// Far more than lies between a trace unit's synchronisation points, each of which has a timestamp.
    static constexpr std::uint64_t probe_size = 64 << 10;

    /// From `offset` on, it is at least `moment`.
    struct Mark {
        std::uint64_t offset;
        Time moment;
        std::optional<std::uint8_t> source;
    };

    enum class Clock : std::uint8_t {
        counted,     ///< Nothing has a time
        spread,      ///< Only the slices' ends do, or their offsets
        timestamps,  ///< Converted, or else fitted to the slices' ends
    };

    void prepare();
    void fit_timestamps(const std::vector<std::optional<std::uint64_t>>& firsts);
    void anchor_at_switches(const EtmSlice& slice, std::vector<Anchor>& entries);
    void measure_gaps(const std::vector<std::optional<std::uint64_t>>& firsts);
    std::optional<std::uint64_t> first_timestamp(const EtmSlice& slice, std::uint64_t from);
    std::optional<std::uint64_t> last_timestamp(const EtmSlice& slice, std::uint64_t tail_size);
    Time time_of(std::uint64_t timestamp) const;
    std::uint64_t find_start(const EtmSlice& slice, Time from);

    EtmCapture capture_;
    bool is_prepared_ = false;
    Clock clock_ = Clock::counted;
    TimestampLine line_;

    std::vector<Piece> pieces_;
    std::vector<const EtmSlice*> slices_by_piece_;
    /// Decoders that are not in use, by sink. They keep the blocks that they have found.
    std::vector<std::vector<std::shared_ptr<ElementEngine>>> idle_;
    std::vector<std::vector<std::unique_ptr<PacketEngine>>> idle_for_packets_;
    /// Whether some context ID near the start is that of a thread.
    std::optional<bool> has_known_ids_;
    std::map<const EtmSlice*, std::shared_ptr<const std::vector<Mark>>> marks_;
};

}  // namespace braid::execution
