#pragma once

#include <atomic>
#include <deque>
#include <thread>
#include <vector>

namespace braid::record {

/// A thread for each processor, which can take it from whatever runs there. To a program this is an ordinary
/// preemption: no signal comes, no system call is interrupted, and it ends with the recorder at the latest.
class Occupiers {
public:
    explicit Occupiers(const std::vector<int>& processors);
    Occupiers(const Occupiers&) = delete;
    Occupiers& operator=(const Occupiers&) = delete;
    ~Occupiers();

    /// Makes the calling thread the one that begins and ends occupations, and lets it outrank the others.
    void lead();
    /// Without the right to a real-time priority, a processor comes late and may be taken back.
    bool is_real_time() const { return is_real_time_; }
    /// Puts each thread on its processor, and lists those that are online and open to the recorder.
    void take_places();

    const std::vector<int>& processors() const { return processors_; }

    /// The leader occupies `own` itself. Should it have to wait for a lock, the owner can run there.
    void begin(int own);
    /// Adds a processor to the occupation, such as the one that the leader is about to leave.
    void call(int processor);

    bool is_complete() const;
    void end();

private:
    struct Occupier {
        int processor = 0;
        /// The last round that it was called to, and the one that it is in.
        std::atomic<std::uint32_t> called = 0;
        std::atomic<std::uint32_t> joined = 0;
        std::jthread thread;
    };

    void serve(Occupier& occupier);

    std::vector<int> processors_;
    bool is_real_time_ = true;
    /// Grows as an occupation ends.
    std::atomic<std::uint32_t> round_ = 1;

    std::atomic<bool> is_ending_ = false;
    std::deque<Occupier> occupiers_;
};

/// Confines a thread to one processor. False if that is offline, or closed to the recorder.
bool pin_thread(pthread_t thread, int processor);
/// One step of a busy wait.
void relax();

}  // namespace braid::record
