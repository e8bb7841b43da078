#pragma once

#include <braid/coresight/config.hpp>
#include <braid/coresight/element.hpp>
#include <braid/coresight/frames.hpp>
#include <braid/coresight/memory.hpp>
#include <braid/coresight/packet.hpp>

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#pragma GCC visibility push(default)
namespace braid::coresight {

/// Trace IDs are below this.
inline constexpr std::size_t source_limit = 128;

struct Source {
    Config config = {};
    /// Without one, it stands for every trace ID that no other source claims.
    std::optional<std::uint8_t> id = {};
    /// May be shared, and must outlive the decoder. Without it, all code is reported missing.
    const Memory* memory = nullptr;
};

/// What a capture holds. Without framing, that is exactly one source.
struct Layout {
    Framing framing = Framing::aligned;
    std::vector<Source> sources = {};
};

struct Statistics {
    struct Counts {
        std::uint64_t bytes = 0;  ///< Counted even for an ID that has no source
        std::uint64_t packets = 0;
        std::uint64_t unsynchronised_bytes = 0;
    };

    std::array<Counts, source_limit> sources;
    std::uint64_t unassigned_bytes = 0;  ///< As in `FrameUnpacker`
};

/// Turns a capture into batches of `Item`, in the capture's order. However the input is cut into pieces, the
/// items are the same. Bad input never throws: it becomes an item.
template <class Item>
class BasicDecoder {
public:
    /// A batch lasts until it returns.
    using Sink = std::function<void(std::span<const Item>)>;

    /// Throws Error if a source is configured in a way that cannot be decoded.
    BasicDecoder(const Layout& layout, Sink sink);
    BasicDecoder(BasicDecoder&&) noexcept;
    BasicDecoder& operator=(BasicDecoder&&) noexcept;
    ~BasicDecoder();

    /// Delivers everything that the capture so far has settled.
    void push(std::span<const std::uint8_t> bytes);

    /// Says that what follows does not continue what came before. Offsets keep counting.
    void reset();

    /// Ends the capture.
    void finish();

    /// Call this when memory changes. From a sink, it takes effect after the batch's last `context` element
    /// if the memory has a reader, and otherwise by the next `push`.
    void forget_code();

    Statistics statistics() const;

private:
    friend struct DecoderAccess;
    struct [[gnu::visibility("hidden")]] State;
    std::unique_ptr<State> state_;
};

using Decoder = BasicDecoder<Element>;
using PacketDecoder = BasicDecoder<Packet>;

/// One thread's share of the work of consuming a parallel decode.
class Consumer {
public:
    virtual ~Consumer() = default;

    /// Works on a batch and holds the result back. Returns false to ask for a `commit` before more comes.
    virtual bool take(std::span<const Element> batch) = 0;

    /// Publishes what is held. Commits come one at a time, in the capture's order.
    virtual void commit() = 0;

    /// Drops what is held.
    virtual void discard() = 0;
};

struct Parallelism {
    std::size_t chunk_size = 256 << 10;
    /// How many chunks to decode at once; 0 for one per consumer. With consumers to spare, a processor that
    /// finishes early starts another chunk instead of waiting for its turn to commit.
    unsigned at_once = 0;
};

/// Decodes a whole capture in chunks, on one thread per consumer. The committed elements are exactly those of
/// a `Decoder`. A memory's reader is called from all the threads.
Statistics decode_in_parallel(const Layout& layout, std::span<const std::uint8_t> capture,
                              std::span<Consumer* const> consumers, const Parallelism& parallelism = {});

}  // namespace braid::coresight
#pragma GCC visibility pop
