#pragma once

#include <map>

#include "base/mapped_file.hpp"
#include "formats/lttng0/marker.hpp"
#include "formats/source.hpp"
#include "timeline/gap.hpp"

namespace braid::lttng0 {

/// `struct ltt_subbuffer_header`, the same in formats 2.5 and 2.6.
struct SubBufferHeader {
    static constexpr std::size_t size = 68;

    /// Nothing if `bytes` do not start with one.
    static std::optional<SubBufferHeader> read(Bytes bytes);

    timeline::Time time_of(std::uint64_t cycles) const {
        return __uint128_t{cycles} * 1'000'000'000 * frequency_scale / frequency;
    }

    std::endian order = std::endian::little;
    std::uint64_t first_cycle = 0;
    std::uint64_t last_cycle = 0;
    unsigned major_version = 0;
    unsigned minor_version = 0;
    unsigned pointer_size = 0;
    bool aligns = false;
    timeline::Time start_of_trace = 0;  ///< The time of day.
    std::uint64_t frequency = 0;
    std::uint32_t frequency_scale = 0;
    std::uint32_t used_size = 0;
    std::uint32_t whole_size = 0;
    /// Both count from the start of the trace.
    std::uint32_t lost_events = 0;
    std::uint32_t lost_sub_buffers = 0;
};

/// A channel's markers, by ID.
using Markers = std::map<std::uint16_t, Marker>;

/// The events of one channel on one CPU: a file of sub-buffers.
class Channel final : public timeline::Stream {
public:
    /// `clock` is the header whose frequency the whole trace uses.
    Channel(const std::string& path, std::int32_t cpu, std::shared_ptr<const Markers> markers,
            const SubBufferHeader& clock, formats::Context& context, std::size_t batch_capacity);

    std::span<timeline::Event> next() override;
    /// Rewinds.
    void seek(timeline::Time time) override;

private:
    void load_sub_buffer();
    void read_event();
    void close_gap(timeline::Time end);
    void damage(std::uint64_t offset, const std::string& problem) const;

    MappedFile file_;
    std::int32_t cpu_;
    std::shared_ptr<const Markers> markers_;
    SubBufferHeader clock_;
    formats::Context& context_;
    timeline::Batch batch_;

    SubBufferHeader header_;
    std::uint64_t start_ = 0;
    std::uint64_t next_start_ = 0;
    ByteReader events_{{}};
    /// How many bytes of zeros end `events_`, as a crash leaves them.
    std::size_t final_zeros_ = 0;
    std::uint64_t cycle_ = 0;
    timeline::PendingGap gap_;
};

}  // namespace braid::lttng0
