#include "base/jobs.hpp"

#include <sched.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace braid {

Jobs::Jobs(unsigned count) : count_(count) {
    // One thread puts all the results in order, and cannot keep more than this busy.
    constexpr unsigned most_useful = 16;
    if (count_ != 0) return;
    cpu_set_t allowed;
    // It fails on a machine with more processors than the set holds.
    count_ = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                 ? std::min(static_cast<unsigned>(CPU_COUNT(&allowed)), most_useful)
                 : most_useful;
}

Jobs::~Jobs() {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
    has_work_.notify_all();
}

void Jobs::serve() {
    for (std::unique_lock lock(mutex_); !is_closing_;) {
        if (!waiting_.empty()) {
            run(*waiting_.front(), lock);
            continue;
        }
        ++idle_;
        has_work_.wait(lock);
        --idle_;
    }
}

void Jobs::run(Job& job, std::unique_lock<std::mutex>& lock) {
    waiting_.erase(std::ranges::find(waiting_, &job));
    job.state_ = Job::State::running;
    lock.unlock();
    try {
        job.work_();
    } catch (...) {
        job.failure_ = std::current_exception();
    }
    lock.lock();
    job.state_ = Job::State::idle;
    has_finished_.notify_all();
}

void Job::start(std::function<void()> work) {
    const std::lock_guard lock(jobs_.mutex_);
    work_ = std::move(work);
    failure_ = nullptr;
    state_ = State::waiting;
    jobs_.waiting_.push_back(this);
    if (jobs_.idle_ != 0) jobs_.has_work_.notify_one();
    if (jobs_.waiting_.size() <= jobs_.idle_ || jobs_.threads_.size() + 1 >= jobs_.count_) return;
    try {
        jobs_.threads_.emplace_back([&jobs = jobs_] { jobs.serve(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): `finish` does the work then
    }
}

void Job::finish() {
    for (std::unique_lock lock(jobs_.mutex_); state_ != State::idle;) {
        if (jobs_.waiting_.empty()) {
            jobs_.has_finished_.wait(lock);
        } else {
            jobs_.run(state_ == State::waiting ? *this : *jobs_.waiting_.front(), lock);
        }
    }
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Job::cancel() {
    std::unique_lock lock(jobs_.mutex_);
    if (state_ == State::waiting) std::erase(jobs_.waiting_, this);
    jobs_.has_finished_.wait(lock, [&] { return state_ != State::running; });
    state_ = State::idle;
}

}  // namespace braid
