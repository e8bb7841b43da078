#include <braid/coresight/decoder.hpp>

#include "coresight/source_decoder.hpp"

#include "coresight/access.hpp"

namespace braid::coresight {

template <class Item>
struct BasicDecoder<Item>::State {
    static constexpr Depth depth = std::is_same_v<Item, Packet> ? Depth::packets : Depth::elements;

    State(const Layout& layout, Sink sink)
        : sources(layout),
          unpacker(
              layout.framing, [this](std::span<const Run> runs) { route(runs); }, sources.only_source()) {
        batch().connect(std::move(sink));
        for (std::size_t id = 0; id < source_limit; ++id) {
            if (sources.lists(id)) decoders[id] = sources.make_decoder(id, depth);
        }
    }

    Batch<Item>& batch() {
        if constexpr (depth == Depth::packets) {
            return workspace.packets;
        } else {
            return workspace.elements;
        }
    }

    void route(std::span<const Run> runs) {
        workspace.trim_block_cache();
        for (const Run& run : runs) {
            workspace.statistics.sources[run.source].bytes += run.size;
            std::unique_ptr<SourceDecoder>& decoder = decoders[run.source];
            if (!decoder) decoder = sources.make_decoder(run.source, depth);
            if (!decoder) continue;
            if (workspace.takes_paths && latest && latest != decoder.get()) latest->settle(workspace);
            latest = decoder.get();
            decoder->push(run, workspace);
        }
    }

    void end_stretch(void (SourceDecoder::*end)(Workspace&, std::uint64_t)) {
        unpacker.finish();
        workspace.trim_block_cache();
        if (latest) latest->settle(workspace);

        for (const std::unique_ptr<SourceDecoder>& decoder : decoders) {
            if (decoder) (*decoder.*end)(workspace, offset);
        }
        batch().flush();
    }

    SourceTable sources;
    FrameUnpacker unpacker;
    Workspace workspace;
    std::array<std::unique_ptr<SourceDecoder>, source_limit> decoders;
    SourceDecoder* latest = nullptr;
    std::uint64_t offset = 0;
};

template <class Item>
BasicDecoder<Item>::BasicDecoder(const Layout& layout, Sink sink)
    : state_(std::make_unique<State>(layout, std::move(sink))) {}

template <class Item>
BasicDecoder<Item>::BasicDecoder(BasicDecoder&&) noexcept = default;

template <class Item>
BasicDecoder<Item>& BasicDecoder<Item>::operator=(BasicDecoder&&) noexcept = default;

template <class Item>
BasicDecoder<Item>::~BasicDecoder() = default;

template <class Item>
void BasicDecoder<Item>::push(std::span<const std::uint8_t> bytes) {
    state_->unpacker.push(bytes);
    state_->offset += bytes.size();
    state_->batch().flush();
}

template <class Item>
void BasicDecoder<Item>::reset() {
    state_->end_stretch(&SourceDecoder::reset);
}

template <class Item>
void BasicDecoder<Item>::finish() {
    state_->end_stretch(&SourceDecoder::finish);
}

template <class Item>
void BasicDecoder<Item>::forget_code() {
    state_->workspace.forget_code();
}

template <class Item>
Statistics BasicDecoder<Item>::statistics() const {
    Statistics statistics = state_->workspace.statistics;
    statistics.unassigned_bytes = state_->unpacker.unassigned_bytes();
    return statistics;
}

void DecoderAccess::take_paths(Decoder& decoder, bool wanted) {
    decoder.state_->workspace.takes_paths = wanted;
}

template class BasicDecoder<Element>;
template class BasicDecoder<Packet>;

}  // namespace braid::coresight
