#pragma once

#include "formats/capture/firmware/feed.hpp"
#include "formats/capture/firmware/messages.hpp"

namespace braid::capture {

/// The messages of an ITM and its DWT.
class ItmReader final : public MessageReader {
public:
    ItmReader(const SourceTrace& trace, Dating dating);

    /// So far.
    std::uint64_t local_timestamps() const { return local_timestamps_; }

private:
    bool advance() override;
    void take(std::span<const coresight::Element> elements);
    void take_trouble(const coresight::Element& element);
    void accept(const coresight::Element& element);
    void release_suspects();

    Feed<coresight::Element> feed_;
    unsigned prescale_shift_;
    std::uint64_t ticks_ = 0;
    std::uint64_t local_timestamps_ = 0;

    /// Set for a few bytes after the start or a bad packet, whose elements are held in `suspects_`.
    std::optional<std::uint64_t> trouble_;
    bool has_told_of_damage_ = false;
    std::vector<coresight::Element> suspects_;
};

}  // namespace braid::capture
