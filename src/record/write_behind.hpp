#pragma once

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "recording/trace_files.hpp"

namespace braid::record {

/// Once slow rounds keep the drain busy, sends the event streams to the disk and drops them from the page
/// cache. Finding new pages is often what is slow, as in a virtual machine that gives unused ones back to its
/// host. The drain never waits for this, so a slow disk costs it nothing.
class WriteBehind {
public:
    /// The arguments must outlive it.
    WriteBehind(recording::Ledger& ledger, const char* folder) : ledger_(ledger), files_(ledger, folder) {}

    /// Call after each round of the drain, with its times from `steady_time`.
    void note_round(std::uint64_t began, std::uint64_t ended);
    bool is_needed() const { return slow_samples_ == slow_samples_needed; }

private:
    /// In a row, so that one stall does not count.
    static constexpr unsigned slow_samples_needed = 4;

    struct Stretch {
        std::string path;
        std::uint64_t begin;
        std::uint64_t end;
    };

    void judge_speed(std::uint64_t began, std::uint64_t ended);
    std::vector<Stretch> take_stretches();
    static void release(const Stretch& stretch, const std::stop_token& stop);

    const recording::Ledger& ledger_;
    recording::TraceFiles files_;

    std::uint64_t sample_began_ = 0;
    std::uint64_t sample_draining_ = 0;
    std::uint64_t bytes_before_sample_ = 0;
    unsigned slow_samples_ = 0;

    std::uint64_t trace_ = 0;
    std::uint64_t bytes_seen_ = 0;
    /// By stream of `trace_`.
    std::vector<std::uint64_t> released_;
    std::atomic<bool> is_busy_ = false;
    std::jthread worker_;
};

}  // namespace braid::record
