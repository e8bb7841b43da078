#include <braid/coresight/frames.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "coresight/frames/alignment.hpp"
#include "coresight/frames/kernel.hpp"

namespace braid::coresight {
namespace {

constexpr std::uint32_t full_sync = 0x7fffffff;
constexpr std::size_t dstream_block = 512;
constexpr std::size_t dstream_payload = 504;

bool starts_with_full_sync(Bytes bytes) {
    return bytes.size() >= 4 && load<std::uint32_t>(bytes.data()) == full_sync;
}

/// Linux writes four full syncs where a buffer wrapped.
bool is_barrier(const std::uint8_t* frame) {
    return load<std::uint32_t>(frame) == full_sync && std::equal(frame, frame + 12, frame + 4);
}

/// 0xff is no ID, so in an even place it can only belong to a sync.
bool holds_sync(const std::uint8_t* frame) {
    constexpr std::uint64_t even = 0x00ff00ff00ff00ff;
    constexpr std::uint64_t ones = 0x0001000100010001;
    const auto carries = [](const std::uint8_t* half) { return (load<std::uint64_t>(half) & even) + ones; };
    return ((carries(frame) | carries(frame + 8)) & ones << 8) != 0;
}

/// With its auxiliary bit set, the ID at `place` leaves one more byte to the old source.
std::size_t delay_of(const std::uint8_t* frame, std::size_t place) {
    return (frame[15] & 0x7f) >> place / 2 & 1;
}

}  // namespace

class FrameUnpacker::State {
public:
    State(Framing framing, Sink sink, std::uint8_t only_source)
        : framing_(framing), sink_(std::move(sink)), only_source_(only_source) {}

    void push(Bytes bytes) {
        if (framing_ == Framing::none) push_unframed(bytes);
        if (framing_ == Framing::aligned) push_aligned(bytes, offset_);
        if (framing_ == Framing::tpiu) push_port(bytes, offset_);
        if (framing_ == Framing::dstream) push_dstream(bytes, offset_);
        if (framing_ == Framing::swo) push_swo(bytes, false);
        offset_ += bytes.size();
        deliver();
    }

    void finish() {
        if (framing_ == Framing::swo) push_swo({}, true);
        deliver();
        drop_partial();
        unassigned += backlog_.size();
        backlog_.clear();
        source_ = no_source;
        synchronised_ = false;
        sync_bytes_ = 0;
        known_.reset();
        interrupted_ = {};
        origin_ = offset_;
    }

    std::uint64_t unassigned = 0;

private:
    /// Few enough that a batch stays in the first-level cache.
    static constexpr std::size_t batch_frames = 256;
    static constexpr std::size_t batch_runs = 128;
    static constexpr std::uint8_t no_source = 0xff;

    void push_unframed(Bytes bytes) {
        for (std::size_t done = 0; done < bytes.size();) {
            const auto size =
                static_cast<std::uint32_t>(std::min<std::size_t>(bytes.size() - done, 16 << 10));
            const Run run = {bytes.data() + done, offset_ + done, size, only_source_};
            sink_({&run, 1});
            done += size;
        }
    }

    void push_aligned(Bytes bytes, std::uint64_t offset) {
        while (!bytes.empty()) {
            std::size_t used = partial_size_ == 0
                                   ? unpack_until(bytes, offset,
                                                  [](const std::uint8_t* frame) {
                                                      return load<std::uint32_t>(frame) == full_sync;
                                                  })
                                   : 0;
            if (used == 0) {
                if (partial_size_ == 0) partial_offset_ = offset;
                used = std::min(bytes.size(), frame_size - partial_size_);
                std::copy_n(bytes.begin(), used, partial_.begin() + partial_size_);
                partial_size_ += used;
                if (partial_size_ == frame_size) take_aligned_partial();
            }
            bytes = bytes.subspan(used);
            offset += used;
        }
    }

    void take_aligned_partial() {
        partial_size_ = 0;
        if (is_barrier(partial_.data())) {
            deliver();
            source_ = no_source;
            interrupted_.set();
        } else if (starts_with_full_sync(partial_)) {
            std::copy(partial_.begin() + 4, partial_.end(), partial_.begin());
            partial_size_ = frame_size - 4;
            partial_offset_ += 4;
        } else {
            unpack(partial_.data(), 1, partial_offset_);
        }
    }

    void push_port(Bytes bytes, std::uint64_t offset) {
        for (std::size_t done = 0; done < bytes.size();) {
            if (synchronised_ && partial_size_ == 0 && sync_bytes_ == 0) {
                done += unpack_until(bytes.subspan(done), offset + done, holds_sync);
                if (done == bytes.size()) break;
            }
            take_port_byte(bytes[done], offset + done);
            ++done;
        }
    }

    /// A half sync is ff 7f and a full sync ff ff ff 7f. After a slip, a full sync's first byte may pass for
    /// data.
    void take_port_byte(std::uint8_t byte, std::uint64_t offset) {
        if (byte == 0xff && (!synchronised_ || partial_size_ % 2 == 0)) {
            ++sync_bytes_;
            return;
        }
        const std::uint64_t ones = std::exchange(sync_bytes_, 0);
        if (byte == 0x7f && ones >= (synchronised_ ? 2 : 3)) {
            drop_partial();
            synchronised_ = true;
        } else if (!synchronised_) {
            unassigned += ones + 1;
        } else if (ones == 0) {
            if (partial_size_ == 0) partial_offset_ = offset;
            partial_[partial_size_++] = byte;
            if (partial_size_ == frame_size) {
                partial_size_ = 0;
                unpack(partial_.data(), 1, partial_offset_);
            }
        } else if (byte != 0x7f) {
            // A damaged pair of bytes. Keep the frame's shape, and give its rest to no one.
            unassigned += ones + 1;
            if (partial_size_ == 0) partial_offset_ = offset - ones;
            partial_[partial_size_++] = 1;
            take_port_byte(byte, offset);
        }
    }

    void push_dstream(Bytes bytes, std::uint64_t offset) {
        while (!bytes.empty()) {
            const std::size_t place = (offset - origin_) % dstream_block;
            const std::size_t limit = place < dstream_payload ? dstream_payload : dstream_block;
            const std::size_t size = std::min(bytes.size(), limit - place);
            if (place < dstream_payload) push_port(bytes.first(size), offset);
            bytes = bytes.subspan(size);
            offset += size;
        }
    }

    /// Looks for the boundary at the start, and again whenever a frame is suspect.
    void push_swo(Bytes bytes, bool last) {
        std::uint64_t offset = offset_ - backlog_.size();
        backlog_.insert(backlog_.end(), bytes.begin(), bytes.end());
        Bytes rest = backlog_;
        const auto skip = [&](std::size_t size) {
            rest = rest.subspan(size);
            offset += size;
        };
        while (rest.size() >= frame_size) {
            if (starts_with_full_sync(rest)) {
                synchronised_ = true;
                skip(4);
                continue;
            }
            const bool is_suspect =
                names_other_id(rest.data(), known_) || (source_ == 0 && resumes_late(rest.data()));
            if (!synchronised_ || (offset >= next_search_ && is_suspect)) {
                if (rest.size() < alignment_window && !last) break;
                const Bytes window = rest.first(std::min(rest.size(), alignment_window));
                const std::size_t sync = as_text(window).find("\xff\xff\xff\x7f");
                const std::size_t slip =
                    sync != std::string_view::npos && (sync < frame_size || !synchronised_)
                        ? sync % frame_size
                        : find_frame_start(window, known_);
                unassigned += slip;
                skip(slip);
                // On noise, every frame would ask for a search.
                next_search_ = offset + (slip == 0 ? 4 * frame_size : 0);
                synchronised_ = true;
                if (rest.size() < frame_size || starts_with_full_sync(rest)) continue;
            }
            unpack(rest.data(), 1, offset);
            skip(frame_size);
        }
        backlog_.erase(backlog_.begin(), backlog_.end() - static_cast<std::ptrdiff_t>(rest.size()));
    }

    /// Unpacks whole frames up to the first that is `special`, and returns their size.
    template <class Predicate>
    std::size_t unpack_until(Bytes bytes, std::uint64_t offset, Predicate special) {
        for (std::size_t done = 0;;) {
            const std::size_t limit = std::min((bytes.size() - done) / frame_size, batch_frames);
            std::size_t count = 0;
            while (count < limit && !special(&bytes[done + count * frame_size])) {
                ++count;
            }
            if (count != 0) unpack(&bytes[done], count, offset + done);
            done += count * frame_size;
            if (count < batch_frames) return done;
        }
    }

    void unpack(const std::uint8_t* frames, std::size_t count, std::uint64_t offset) {
        if (frames_held_ + count > batch_frames) deliver();
        std::uint8_t* const out = &payload_[frames_held_ * frame_payload];
        frames_held_ += count;
        const std::size_t marked = restore_frames(frames, count, out, marked_.data());

        if (source_ == no_source) unassigned += marked == 0 ? count * frame_payload : first_change(frames);

        // Each run is begun in its place, and is overwritten if it proves to be empty or for no one.
        // Locals, since a store to `out` could otherwise alias any member.
        Run* run = &runs_[run_count_];
        *run = {out, offset, 0, source_, 0, true};
        const std::uint8_t* start = out;
        unsigned source = source_;
        const auto close_run = [&](const std::uint8_t* end) {
            run->size = static_cast<std::uint32_t>(end - start);
            if (end != start && source - 1 < first_reserved_id - 1) [[likely]]
                ++run;
        };
        for (const auto [index, all_ids] : std::span(marked_).first(marked)) {
            const std::uint8_t* const frame = frames + index * frame_size;
            std::uint8_t* const payload = out + index * frame_payload;
            const std::uint64_t base = offset + index * frame_size;
            unsigned ids = all_ids;
            do {
                const std::size_t place = std::countr_zero(ids);
                const std::size_t end = place + delay_of(frame, place);
                const unsigned id = frame[place] >> 1;
                // Close the gap before a delayed byte.
                payload[place] = frame[place + 1];
                close_run(payload + end);
                start = payload + end + 1;
                source = id;
                // After a frame's last byte, `end + 2` is 16: the next frame, with a phase of 0.
                const std::size_t wraps = (end + 2) & frame_size;
                run->bytes = start;
                run->base = base + wraps;
                run->source = static_cast<std::uint8_t>(source);
                run->phase = static_cast<std::uint8_t>((end + 1 + wraps / frame_size) % frame_size);
                run->framed = true;
                run->after_barrier = false;
                ids &= ids - 1;
            } while (ids != 0);
            if (run >= &runs_[batch_runs]) [[unlikely]] {
                deliver_runs(run - runs_.data());
                runs_[0] = *run;
                run = runs_.data();
            }
        }
        close_run(out + count * frame_payload);
        run_count_ = run - runs_.data();
        source_ = source;
        if (run_count_ >= batch_runs) deliver_runs(std::exchange(run_count_, 0));
    }

    /// How many bytes come before the first marked frame's first change of source.
    std::size_t first_change(const std::uint8_t* frames) const {
        const auto [index, ids] = marked_[0];
        const std::size_t place = std::countr_zero(ids);
        return index * frame_payload + place + delay_of(frames + index * frame_size, place);
    }

    void deliver_runs(std::size_t count) {
        const std::span runs = std::span(runs_).first(count);
        if (interrupted_.any()) {
            for (Run& run : runs) {
                run.after_barrier = interrupted_[run.source];
                interrupted_[run.source] = false;
            }
        }
        if (!runs.empty()) sink_(runs);
    }

    void deliver() {
        frames_held_ = 0;
        deliver_runs(std::exchange(run_count_, 0));
    }

    void drop_partial() { unassigned += std::exchange(partial_size_, 0); }

    Framing framing_;
    Sink sink_;
    std::uint8_t only_source_;
    std::uint8_t source_ = no_source;
    std::uint64_t offset_ = 0;
    std::uint64_t origin_ = 0;
    SourceSet interrupted_;

    std::array<std::uint8_t, frame_size> partial_{};
    std::size_t partial_size_ = 0;
    std::uint64_t partial_offset_ = 0;
    bool synchronised_ = false;
    std::uint64_t sync_bytes_ = 0;
    std::vector<std::uint8_t> backlog_;
    SourceSet known_;
    std::uint64_t next_search_ = 0;

    std::size_t frames_held_ = 0;
    std::size_t run_count_ = 0;
    std::array<std::uint8_t, batch_frames * frame_payload + 1> payload_;
    std::array<MarkedFrame, batch_frames> marked_;
    std::array<Run, batch_runs + frame_size> runs_;
};

FrameUnpacker::FrameUnpacker(Framing framing, Sink sink, std::uint8_t only_source)
    : state_(std::make_unique<State>(framing, std::move(sink), only_source)) {}
FrameUnpacker::FrameUnpacker(FrameUnpacker&&) noexcept = default;
FrameUnpacker& FrameUnpacker::operator=(FrameUnpacker&&) noexcept = default;
FrameUnpacker::~FrameUnpacker() = default;

void FrameUnpacker::push(std::span<const std::uint8_t> bytes) {
    state_->push(bytes);
}

void FrameUnpacker::finish() {
    state_->finish();
}

std::uint64_t FrameUnpacker::unassigned_bytes() const {
    return state_->unassigned;
}

}  // namespace braid::coresight
