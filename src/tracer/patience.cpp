#include "tracer/patience.hpp"

#include <fcntl.h>

#include "tracer/discovery.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

constexpr uint64_t longest_stall = 2000 * millisecond;

}  // namespace

Patience::Life Patience::life_of_recorder() const {
    if (connection_.options.self_draining) return Life::unknown;
    const ProcessLock uninterrupted;
    const File pool(connection_.pool_path, O_RDWR);
    const int file = pool ? pool.get() : find_inherited_pool();
    if (file >= 0) return byte_is_locked(file, recorder_lock) ? Life::alive : Life::dead;
    return recorder_listens(connection_.pool_path, connection_.pool.header().root) ? Life::alive
                                                                                   : Life::unknown;
}

bool Patience::lasts(bool can_be_served) {
    if (policy_ == WhenFull::drop) return false;
    Header& header = connection_.pool.header();
    const uint32_t progress = header.progress();
    const uint32_t freed = header.freed.load();
    if (header.stalled_at.load() == progress + 1) return false;

    // The time for which this process was stopped too, as by Ctrl-Z, is not the recorder's fault.
    const uint64_t now = steady_time();
    const bool is_first = asked_at_ == 0;
    const uint64_t slept = is_first ? 0 : smaller(now - asked_at_, 2 * slice);
    stalled_ = progress == progress_ ? stalled_ + slept : 0;
    fruitless_ = freed == freed_ && !can_be_served ? fruitless_ + slept : 0;
    asked_at_ = now;
    progress_ = progress;
    freed_ = freed;
    // Idle processes hold every chunk.
    if (fruitless_ > longest_stall) return false;
    if (stalled_ < slice / 2) return true;

    const Life life = life_of_recorder();
    if (life == Life::alive && policy_ == WhenFull::block) return true;
    if (life != Life::dead && stalled_ < longest_stall) return true;
    header.stalled_at.store(progress + 1);
    return false;
}

}  // namespace braid::tracer
