#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace braid {

class Job;

/// The threads that help the one that reads. They start when there is work for them.
class Jobs {
public:
    /// `count` includes the caller. With 0, there is one for each processor that it may use.
    explicit Jobs(unsigned count);
    Jobs(const Jobs&) = delete;
    Jobs& operator=(const Jobs&) = delete;
    ~Jobs();

    unsigned count() const { return count_; }

private:
    friend class Job;

    void serve();
    void run(Job& job, std::unique_lock<std::mutex>& lock);

    unsigned count_;
    std::mutex mutex_;
    std::condition_variable has_work_;
    std::condition_variable has_finished_;
    std::deque<Job*> waiting_;
    std::size_t idle_ = 0;
    bool is_closing_ = false;
    std::vector<std::jthread> threads_;
};

/// A piece of work that may run on another thread. Declare it after all that the work uses.
class Job {
public:
    explicit Job(Jobs& jobs) : jobs_(jobs) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() { cancel(); }

    /// Any earlier work must be finished or cancelled.
    void start(std::function<void()> work);
    /// Does the work, or other work while another thread does this. Throws what the work threw.
    void finish();
    /// Waits only for work that has begun.
    void cancel();

private:
    friend class Jobs;
    enum class State : std::uint8_t { idle, waiting, running };

    Jobs& jobs_;
    std::function<void()> work_;
    std::exception_ptr failure_;
    State state_ = State::idle;
};

}  // namespace braid
