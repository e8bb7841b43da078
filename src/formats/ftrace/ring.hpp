#pragma once

#include "formats/ftrace/events.hpp"
#include "timeline/gap.hpp"

namespace braid::ftrace {

/// One CPU's pages, as the kernel's ring buffer wrote them (include/linux/ring_buffer.h).
class Ring final : public timeline::Stream {
public:
    Ring(std::shared_ptr<Events> events, const Buffer& buffer, const CpuData& data,
         std::size_t batch_capacity);

    std::span<timeline::Event> next() override;
    void seek(timeline::Time time) override;

private:
    bool load_chunk();
    void load_page();
    void read_entry();
    void add_pending_loss();
    std::uint64_t offset_of(Bytes place) const;
    void damage(Bytes place, const std::string& problem) const;
    void skip_damage(Bytes place, const std::string& problem);
    void close_gap(timeline::Time end);

    std::shared_ptr<Events> events_;
    const File& file_;
    const Buffer& buffer_;
    CpuData data_;
    std::endian order_;
    timeline::Batch batch_;

    ByteReader chunks_;
    std::uint32_t chunks_left_ = 0;
    std::uint64_t chunk_offset_ = 0;
    BlockBuffer chunk_;
    Bytes pages_;
    Bytes entries_;  ///< What is left of the current page.
    std::uint64_t stamp_ = 0;
    std::uint64_t last_event_stamp_ = 0;
    bool has_loss_ = false;
    std::optional<std::uint64_t> lost_count_;
    bool in_zeros_ = false;
    timeline::PendingGap gap_;
    /// The file lacks the end of this ring, and that has not been reported yet.
    bool lacks_end_ = false;
};

}  // namespace braid::ftrace
