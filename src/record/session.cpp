#include "record/session.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/quantity.hpp"
#include "base/terminal.hpp"
#include "record/etm/etm_recorder.hpp"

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

std::uint64_t size_of_rules(std::span<const std::string> globs) {
    std::uint64_t size = 0;
    for (const std::string& glob : globs) {
        size += recording::rule_size(glob.size());
    }
    return size;
}

Session::Session(const Options& options, recording::PoolFile& pool, const clock::Clock& clock, Target& target,
                 PerfEvents* events, const Selection& selection, EtmRecorder* etm)
    : options_(options),
      pool_(pool),
      clock_(clock),
      target_(target),
      events_(events),
      etm_(etm),
      folder_(options.snapshot ? recording::held_path(pool.path()) : options.output),
      max_size_(options.max_size || !options.snapshot ? options.max_size
                                                      : std::max(options.buffer_size, smallest_max_size)),
      drain_(pool.pool(), pool.ledger(), &clock, folder_.c_str()),
      write_behind_(pool.ledger(), folder_.c_str()),
      control_(pool.path()) {
    if (options.snapshot) {
        if (mkdir(folder_.c_str(), 0700) != 0) throw_errno("cannot create " + folder_);
        snapshots_.emplace(folder_, options.output);
    }
    pool.ledger().trace_size_limit = max_size_ / pieces_kept;
    drain_.on_new_trace([](void* session) { static_cast<Session*>(session)->trim(); }, this);
    if (const int failure = drain_.start()) {
        if (failure == ETIME)
            throw Error("the clock does not count; start it, or give its frequency in --clock");
        throw Error("cannot write to " + folder_ + ": " + describe_errno(failure) +
                    "; make room, or choose another folder with -o");
    }
    if (events)
        kernel_.emplace(*events, selection, target, options, folder_, max_size_ / pieces_kept).start();
    if (etm) etm->start(folder_);
}

void Session::start() {
    target_.start();
    started_at_ = recording::steady_time();
}

void Session::run() {
    const std::jthread heartbeat = start_heartbeat(clock_);
    recording::Header& header = pool_.pool().header();
    // Writers ring when the pool runs low. The kernel's rings have no such bell, and are looked at more
    // often.
    const std::uint64_t pause = (etm_ || (events_ && events_->has_samples()) ? 2 : 10) * millisecond;
    for (std::uint64_t polled_at = 0;;) {
        header.doorbell.store(1);
        // Pieces are deleted in the order of writing, so a backlog of the kernel's must not follow newer
        // events.
        if (kernel_) kernel_->drain([this] { trim(); });
        if (etm_) etm_->drain();
        const std::uint64_t began = recording::steady_time();
        const bool was_busy = drain_.run() > 0;
        const std::uint64_t now = recording::steady_time();
        // What is soon deleted need never reach the disk.
        if (!max_size_) write_behind_.note_round(began, now);
        warn_of_write_error();

        if (now - polled_at >= millisecond) {
            polled_at = now;
            if (auto request = control_.poll()) serve(std::move(*request));
            const std::uint32_t requests = header.snapshot_requests.load();
            if (snapshots_ && std::exchange(snapshot_requests_, requests) != requests) save_snapshot({});
            time_is_up_ =
                options_.duration && now - started_at_ >= static_cast<std::uint64_t>(options_.duration);
            if (!target_.poll() || time_is_up_) return;
        }
        recording::wait_for_change(header.doorbell, 1, was_busy ? millisecond : pause);
    }
}

void Session::finish() {
    if (etm_) etm_->finish();
    redirect_processes(target_, pool_.path(), "");
    if (kernel_) kernel_->finish([this] { trim(); });
    drain_.finish();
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
    // Each source may yet fill its piece, and a last packet can take a piece past its size.
    const std::uint64_t packet = pool_.pool().geometry().tiers[recording::tier_count - 1].size;
    if (max_size_) retention_.trim(folder_, max_size_, 2 * max_size_ / pieces_kept + packet);
}

void Session::drain_everything() {
    if (kernel_) kernel_->drain([this] { trim(); });
    drain_.flush();
}

void Session::save_snapshot(std::optional<Request> request) {
    try {
        if (etm_) etm_->write_snapshot();
    } catch (const Error& error) {
        print_warning(std::string("the snapshot may lack its instruction trace: ") + error.what());
    }
    if (!pool_.pool().header().closed.load()) drain_everything();
    snapshots_->save([asker = std::make_shared<std::optional<Request>>(std::move(request))](
                         bool success, const std::string& text) {
        success ? print_note("saved " + text) : print_warning(text);
        if (*asker) (*asker)->answer(success, success ? text + "\n" : text);
    });
    // The snapshot has pinned it, and a later recovery must not take it for the latest.
    if (etm_) unlink((folder_ + "/etm.data").c_str());
}

void Session::serve(Request request) {
    const std::string& verb = request.words.front();
    try {
        if (verb == "snapshot" && snapshots_) return save_snapshot(std::move(request));
        if (verb == "snapshot")
            throw Error("this recording keeps everything; snapshots need 'braid record --snapshot'");
        if (verb == "enable" || verb == "disable") return request.answer(true, change_rules(request.words));
        if (verb != "status") throw Error("this recorder does not know '" + verb + "'");
        drain_everything();
        request.answer(true, status());
    } catch (const Error& error) {
        request.answer(false, error.what());
    }
}

std::string Session::change_rules(const std::vector<std::string>& words) {
    const bool enable = words.front() == "enable";
    const std::span globs = std::span(words).subspan(1);
    if (pool_.pool().header().rules_size.load() + size_of_rules(globs) > recording::rule_space) {
        throw Error("a recording holds " + format_size(recording::rule_space) +
                    " of globs in all, and these do not fit; nothing was changed, so use wider ones");
    }
    for (const std::string& glob : globs) {
        pool_.pool().add_rule(enable, glob.data(), glob.size());
        if (events_) events_->set_enabled(glob, enable);
    }
    const std::vector<std::string> problems = redirect_processes(target_, pool_.path(), pool_.path());
    if (!problems.empty())
        throw Error(problems.front() + "; there, the change holds only for events not used so far");
    return "";
}

void Session::warn_of_write_error() {
    int failure = static_cast<int>(pool_.ledger().write_error);
    if (!failure && kernel_) failure = kernel_->write_error();
    if (!failure && etm_) failure = etm_->write_error();
    if (!failure || std::exchange(warned_of_disk_, true)) return;
    print_warning("cannot write to " + folder_ + ": " + describe_errno(failure) +
                  "; what was recorded stays readable, and the rest is counted as lost");
}

}  // namespace braid::record
