#include "record/etm/occupiers.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "recording/system.hpp"

namespace braid::record {
namespace {

constexpr int leaders_priority = 99;
/// Whatever happens to the leader, the machine goes on.
constexpr std::uint64_t longest_occupation = 250 * recording::millisecond;

bool raise_priority(pthread_t thread, int priority) {
    const sched_param parameters{priority};
    return pthread_setschedparam(thread, SCHED_FIFO, &parameters) == 0;
}

/// The main thread takes them.
void block_signals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace

bool pin_thread(pthread_t thread, int processor) {
    std::vector<cpu_set_t> sets(processor / CPU_SETSIZE + 1);
    const std::size_t size = sets.size() * sizeof(cpu_set_t);
    CPU_SET_S(processor, size, sets.data());
    // While the recorder gives up root, its threads differ in their rights for a moment. They stay where they
    // are.
    return pthread_setaffinity_np(thread, size, sets.data()) != EINVAL;
}

void relax() {
#if defined(__aarch64__) || (defined(__arm__) && __ARM_ARCH >= 7)
    asm volatile("yield");
#endif
}

Occupiers::Occupiers(const std::vector<int>& processors) {
    for (const int processor : processors) {
        Occupier& occupier = occupiers_.emplace_back();
        occupier.processor = processor;
        occupier.thread = std::jthread([this, &occupier] { serve(occupier); });
        const pthread_t thread = occupier.thread.native_handle();
        pthread_setname_np(thread, "braid-hold");
        is_real_time_ &= raise_priority(thread, leaders_priority - 1);
    }
    processors_.reserve(processors.size());
    take_places();
}

Occupiers::~Occupiers() {
    is_ending_ = true;
    for (Occupier& occupier : occupiers_) {
        ++occupier.called;
        occupier.called.notify_one();
    }
}

void Occupiers::take_places() {
    processors_.clear();
    for (Occupier& occupier : occupiers_) {
        if (pin_thread(occupier.thread.native_handle(), occupier.processor))
            processors_.push_back(occupier.processor);
    }
}

void Occupiers::lead() {
    block_signals();
    pthread_setname_np(pthread_self(), "braid-watch");
    is_real_time_ &= raise_priority(pthread_self(), leaders_priority);
}

void Occupiers::serve(Occupier& occupier) {
    block_signals();
    for (std::uint32_t round = 0; occupier.called.wait(round), round = occupier.called, !is_ending_;) {
        occupier.joined = round;
        const std::uint64_t deadline = recording::steady_time() + longest_occupation;
        while (round_ == round && recording::steady_time() < deadline) {
            relax();
        }
    }
}

void Occupiers::begin(int own) {
    for (const int processor : processors_) {
        if (processor != own) call(processor);
    }
}

void Occupiers::call(int processor) {
    const auto occupier = std::ranges::find(occupiers_, processor, &Occupier::processor);
    if (occupier == occupiers_.end()) return;
    occupier->called = round_.load();
    occupier->called.notify_one();
}

bool Occupiers::is_complete() const {
    return std::ranges::all_of(
        occupiers_, [&](const Occupier& one) { return one.called != round_ || one.joined == round_; });
}

void Occupiers::end() {
    ++round_;
}

}  // namespace braid::record
