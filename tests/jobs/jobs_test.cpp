#include "base/jobs.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>

#include "base/error.hpp"

namespace braid {
namespace {

TEST(Jobs, OneJobRunsOnTheCallerAndOnlyWhenAsked) {
    Jobs jobs(1);
    std::thread::id runner;
    Job job(jobs);
    job.start([&] { runner = std::this_thread::get_id(); });
    EXPECT_EQ(runner, std::thread::id());
    job.finish();
    EXPECT_EQ(runner, std::this_thread::get_id());
}

TEST(Jobs, AsManyRunAtOnceAsWereAskedFor) {
    constexpr int count = 4;
    Jobs jobs(count);
    std::latch all_running(count);
    std::atomic<int> met = 0;
    std::deque<Job> started;
    for (int index = 0; index < count; ++index) {
        started.emplace_back(jobs).start([&] {
            all_running.arrive_and_wait();
            ++met;
        });
    }
    for (Job& job : started) {
        job.finish();
    }
    EXPECT_EQ(met, count);
}

TEST(Jobs, AFailureReachesOnlyWhoeverFinishesThatJob) {
    Jobs jobs(3);
    Job failing(jobs);
    Job other(jobs);
    failing.start([] { throw Error("no"); });
    other.start([] {});
    EXPECT_NO_THROW(other.finish());
    EXPECT_THROW(failing.finish(), Error);
}

}  // namespace
}  // namespace braid
