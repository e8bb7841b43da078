#include "record/write_behind.hpp"

#include <fcntl.h>

#include <system_error>

#include "base/descriptor.hpp"

namespace braid::record {
namespace {

constexpr std::uint64_t sample_size = 8 << 20;
/// In nanoseconds: 500 MB/s. A faster drain leaves the recording in the cache, for whoever reads it next.
constexpr std::uint64_t slow_time_per_byte = 2;
/// The cache may hold pages in groups this large, and drops only whole ones.
constexpr std::uint64_t step_size = 2 << 20;

}  // namespace

void WriteBehind::note_round(std::uint64_t began, std::uint64_t ended) {
    if (!is_needed()) judge_speed(began, ended);
    if (!is_needed() || is_busy_ || ledger_.bytes - bytes_seen_ < step_size) return;
    std::vector<Stretch> stretches = take_stretches();
    if (stretches.empty()) return;
    is_busy_ = true;
    try {
        worker_ = std::jthread([this, stretches = std::move(stretches)](const std::stop_token& stop) {
            for (const Stretch& stretch : stretches) {
                release(stretch, stop);
            }
            is_busy_ = false;
        });
    } catch (const std::system_error&) {
        // A limit on threads must not end the recording.
        is_busy_ = false;
    }
}

void WriteBehind::judge_speed(std::uint64_t began, std::uint64_t ended) {
    const std::uint64_t bytes = ledger_.bytes - bytes_before_sample_;
    if (sample_began_ == 0) sample_began_ = began;
    sample_draining_ += ended - began;
    if (bytes < sample_size) return;
    const bool is_slow =
        4 * sample_draining_ > ended - sample_began_ && bytes * slow_time_per_byte < sample_draining_;
    slow_samples_ = is_slow ? slow_samples_ + 1 : 0;
    sample_began_ = ended;
    sample_draining_ = 0;
    bytes_before_sample_ = ledger_.bytes;
}

std::vector<WriteBehind::Stretch> WriteBehind::take_stretches() {
    if (trace_ != ledger_.trace) released_.clear();
    trace_ = ledger_.trace;
    bytes_seen_ = ledger_.bytes;
    released_.resize(static_cast<std::size_t>(ledger_.stream_count));
    std::vector<Stretch> stretches;
    for (std::uint32_t stream = 0; stream < released_.size(); ++stream) {
        const std::uint64_t end = ledger_.streams[stream].size / step_size * step_size;
        if (end <= released_[stream]) continue;
        stretches.push_back({files_.stream_path(stream).text, released_[stream], end});
        released_[stream] = end;
    }
    return stretches;
}

/// Failures leave the pages where they are, which does no harm.
void WriteBehind::release(const Stretch& stretch, const std::stop_token& stop) {
    const Descriptor file(open(stretch.path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    for (std::uint64_t place = stretch.begin; file && place < stretch.end && !stop.stop_requested();
         place += step_size) {
        // Only clean pages can be dropped.
        sync_file_range(file.get(), static_cast<off_t>(place), step_size,
                        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
        // From the start, because on overlayfs nothing above has waited, and only this starts the writing.
        posix_fadvise(file.get(), 0, static_cast<off_t>(place + step_size), POSIX_FADV_DONTNEED);
    }
}

}  // namespace braid::record
