#pragma once

#include <braid/coresight/decoder.hpp>

#include "base/bytes.hpp"

namespace braid::capture {

/// One source, and the buffer that holds its trace among that of others.
struct SourceTrace {
    std::vector<Bytes> parts;
    coresight::Framing framing = coresight::Framing::none;
    /// It has an ID.
    coresight::Source source;
};

/// Decodes one source a little at a time. Offsets count through all the parts.
template <class Item>
class Feed {
public:
    Feed(const SourceTrace& trace, typename coresight::BasicDecoder<Item>::Sink sink)
        : parts_(trace.parts), decoder_({trace.framing, {trace.source}}, std::move(sink)) {}

    /// Returns false, having delivered the rest, once the buffer is used up.
    bool advance() {
        // What these bytes become stays in the first-level cache.
        constexpr std::size_t step = 512;
        for (; rest_.empty() && next_part_ < parts_.size(); ++next_part_) {
            rest_ = parts_[next_part_];
        }
        if (rest_.empty()) {
            decoder_.finish();
            return false;
        }
        const Bytes piece = rest_.first(std::min(step, rest_.size()));
        rest_ = rest_.subspan(piece.size());
        decoder_.push(piece);
        return true;
    }

private:
    std::vector<Bytes> parts_;
    std::size_t next_part_ = 0;
    Bytes rest_;
    coresight::BasicDecoder<Item> decoder_;
};

}  // namespace braid::capture
