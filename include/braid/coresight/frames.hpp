#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#pragma GCC visibility push(default)
namespace braid::coresight {

/// How a capture wraps the bytes of its sources.
enum class Framing : std::uint8_t {
    none,     ///< One source's own bytes: TRBE, or SWO without the formatter
    aligned,  ///< Whole 16-byte frames, from an ETB, ETF or ETR
    tpiu,     ///< Frames among full and half syncs; starts at the first full sync
    dstream,  ///< `tpiu`, in the 512-byte blocks of Arm's DSTREAM probe
    swo,      ///< Frames that may have no syncs, start anywhere and lose bytes; boundaries are inferred
};

/// Consecutive bytes of one source.
struct Run {
    const std::uint8_t* bytes = nullptr;
    std::uint64_t base = 0;  ///< The capture offset of its first frame, or of its first byte if unframed
    std::uint32_t size = 0;
    std::uint8_t source = 0;
    std::uint8_t phase = 0;  ///< Where it starts in its first frame
    bool framed = false;
    bool after_barrier = false;  ///< Data was lost since this source's last run

    /// Where `bytes[index]` lies in the capture.
    std::uint64_t offset(std::uint32_t index) const {
        const std::uint32_t place = index + phase;
        return base + place + (framed ? place / 15 : 0);
    }
};

/// Separates a capture into its sources. Padding and the reserved trace IDs are dropped.
class FrameUnpacker {
public:
    /// The runs and their bytes last until it returns.
    using Sink = std::function<void(std::span<const Run>)>;

    /// Without framing, all bytes go to `only_source`.
    FrameUnpacker(Framing framing, Sink sink, std::uint8_t only_source = 0);
    FrameUnpacker(FrameUnpacker&&) noexcept;
    FrameUnpacker& operator=(FrameUnpacker&&) noexcept;
    ~FrameUnpacker();

    /// Takes the next piece of the capture, of any size.
    void push(std::span<const std::uint8_t> bytes);

    /// Ends a stretch of capture. What is pushed next starts afresh, and offsets keep counting.
    void finish();

    /// Bytes that were in no whole frame, or in a frame before its first trace ID.
    std::uint64_t unassigned_bytes() const;

private:
    class [[gnu::visibility("hidden")]] State;
    std::unique_ptr<State> state_;
};

}  // namespace braid::coresight
#pragma GCC visibility pop
