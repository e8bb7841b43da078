#include "record/session.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "record/etm/etm_source.hpp"
#include "record/kernel/kernel_source.hpp"

namespace braid::record {
namespace {

using recording::millisecond;

static_assert(smallest_max_size / pieces_kept >= recording::smallest_trace_size_limit);

/// Reads a narrow counter often enough to count its wraps, however long a round of draining takes.
std::jthread start_heartbeat(const clock::Clock& clock) {
    if (!clock.wrap()) return {};
    const auto pause = std::chrono::nanoseconds(
        std::min(clock::to_nanoseconds(clock.wrap() / 8, clock.stated_frequency()), 10 * millisecond));
    return std::jthread([&clock, pause](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(pause)) {
            clock.read();
        }
    });
}

}  // namespace

Session::Session(const Options& options, recording::PoolFile& pool, const clock::Clock& clock, Target& target,
                 PerfEvents* events, const Selection& selection, EtmRecorder* etm)
    : options_(options),
      pool_(pool),
      clock_(clock),
      target_(target),
      folder_(options.snapshot ? recording::flight_data_path(pool.path()) : options.output),
      max_size_(options.max_size || !options.snapshot ? options.max_size
                                                      : std::max(options.buffer_size, smallest_max_size)) {
    if (options.snapshot) {
        if (mkdir(folder_.c_str(), 0700) != 0) throw_errno("cannot create " + folder_);
        snapshots_.emplace(folder_, options.output);
    }
    const std::uint64_t piece_size = max_size_ / pieces_kept;
    const auto rotated = [this] { trim(); };
    auto program =
        std::make_unique<ProgramSource>(options, pool, clock, target, folder_, piece_size, rotated);
    program_ = program.get();
    sources_.push_back(std::move(program));
    if (events) {
        sources_.push_back(std::make_unique<KernelSource>(*events, selection, target, options, folder_,
                                                          piece_size, rotated));
    }
    if (etm) sources_.push_back(std::make_unique<EtmSource>(*etm, folder_));
}

void Session::start() {
    target_.start();
    started_at_ = recording::steady_time();
}

void Session::run(const std::function<void()>& between_rounds) {
    const std::jthread heartbeat = start_heartbeat(clock_);
    recording::Header& header = pool_.pool().header();
    const std::uint64_t pause =
        (std::ranges::any_of(sources_, &Source::needs_polling) ? 2 : 10) * millisecond;
    for (std::uint64_t polled_at = 0;;) {
        header.doorbell.store(1);
        std::for_each(sources_.rbegin(), sources_.rend(), std::mem_fn(&Source::drain));
        const std::uint64_t now = recording::steady_time();
        warn_of_write_error();

        if (now - polled_at >= millisecond) {
            polled_at = now;
            between_rounds();
            const std::uint32_t requests = header.snapshot_requests.load();
            if (snapshots_ && std::exchange(snapshot_requests_, requests) != requests) save_snapshot({});
            time_is_up_ =
                options_.duration && now - started_at_ >= static_cast<std::uint64_t>(options_.duration);
            if (!target_.poll() || time_is_up_) return;
        }
        recording::wait_for_change(header.doorbell, 1, program_->was_busy() ? millisecond : pause);
    }
}

void Session::finish() {
    std::for_each(sources_.rbegin(), sources_.rend(), std::mem_fn(&Source::stop));
    std::for_each(sources_.rbegin(), sources_.rend(), std::mem_fn(&Source::finish));
    warn_of_write_error();
    if (snapshots_) {
        const bool was_asked = pool_.pool().header().snapshot_requests.load() != snapshot_requests_;
        if (was_asked || time_is_up_ || target_.ended_badly()) save_snapshot({});
        snapshots_->wait();
    }
    print_summary();
    pool_.release_memory();
    recording::PoolFile::remove(options_.output, pool_.path());
}

void Session::trim() {
    // Room is left for the current pieces of the program and the kernel to fill, and for a last packet that
    // takes a piece past its size.
    const std::uint64_t packet = pool_.pool().geometry().tiers[recording::tier_count - 1].size;
    if (max_size_) retention_.trim(folder_, max_size_, 2 * max_size_ / pieces_kept + packet);
}

void Session::flush() {
    std::for_each(sources_.rbegin(), sources_.rend(), std::mem_fn(&Source::flush));
}

void Session::set_enabled(const std::string& glob, bool enabled) {
    for (const auto& source : sources_) {
        source->set_enabled(glob, enabled);
    }
}

void Session::save_snapshot(Snapshots::Done done) {
    std::ranges::for_each(sources_, &Source::before_snapshot);
    if (!pool_.pool().header().closed.load()) flush();
    snapshots_->save([done = std::move(done)](bool success, const std::string& text) {
        success ? print_note("saved " + text) : print_warning(text);
        if (done) done(success, text);
    });
    std::ranges::for_each(sources_, &Source::after_snapshot);
}

void Session::warn_of_write_error() {
    const auto failed = std::ranges::find_if(sources_, &Source::write_error);
    if (failed == sources_.end() || std::exchange(warned_of_disk_, true)) return;
    print_warning("cannot write to " + folder_ + ": " + describe_errno((*failed)->write_error()) +
                  "; what was recorded stays readable, and the rest is counted as lost");
}

}  // namespace braid::record
