#include "record/signal_witness.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/files.hpp"
#include "base/read_whole.hpp"
#include "recording/system.hpp"

namespace braid::record {
namespace {

using recording::millisecond;

struct Question {
    int number;
    pid_t sender;
};

class Sightings {
public:
    explicit Sightings(int signals) : signals_(signals) {}

    void take(int timeout) {
        pollfd ready{signals_, POLLIN, 0};
        for (signalfd_siginfo seen{}; poll(&ready, 1, timeout) == 1 && read(signals_, &seen, sizeof seen) > 0;
             timeout = 0) {
            latest_.at(seen.ssi_signo % NSIG) = {static_cast<pid_t>(seen.ssi_pid),
                                                 recording::steady_time() + 5000 * millisecond};
        }
    }

    /// `timeout` sends a signal to its child and to the group, so one sighting answers for both.
    bool claim(const Question& question) {
        Sighting& sighting = latest_.at(static_cast<std::size_t>(question.number) % NSIG);
        const std::uint64_t now = recording::steady_time();
        if (sighting.sender != question.sender || now > sighting.valid_until) return false;
        sighting.valid_until = std::min(sighting.valid_until, now + 20 * millisecond);
        return true;
    }

private:
    struct Sighting {
        pid_t sender = 0;
        std::uint64_t valid_until = 0;
    };

    int signals_;
    std::array<Sighting, NSIG> latest_;
};

[[noreturn]] void witness(int channel) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    const int signals = signalfd(-1, &all, 0);
    Sightings sightings(signals);
    for (pollfd ready[] = {{channel, POLLIN, 0}, {signals, POLLIN, 0}}; poll(ready, 2, -1) > 0;) {
        sightings.take(0);
        if (ready[0].revents == 0) continue;
        Question question{};
        if (recv(channel, &question, sizeof question, 0) != sizeof question) break;
        // The sender may be about to signal the group too.
        if (!sightings.claim(question)) sightings.take(10);
        const char answer = sightings.claim(question) ? 1 : 0;
        send(channel, &answer, 1, MSG_NOSIGNAL);
    }
    syscall(SYS_exit, 0);
    __builtin_unreachable();
}

}  // namespace

SignalWitness::SignalWitness(const std::optional<SudoUser>& sudo_user) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
    channel_ = Descriptor(ends[0]);
    const Descriptor its_end(ends[1]);
    const timeval limit{1, 0};
    setsockopt(channel_.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    const std::vector<std::uint64_t> open_files = list_numbered("/proc/self/fd");
    const std::size_t arguments_size = read_whole("/proc/self/cmdline").size();
    // Without an exit signal, it is none of the children that the recorder waits for.
    process_ = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
    if (process_ != 0) return;
    for (const std::uint64_t file : open_files) {
        if (static_cast<int>(file) != its_end.get()) close(static_cast<int>(file));
    }
    // It must be open to the same senders as the command.
    if (sudo_user) sudo_user->become();
    // `pkill braid` must not pass for a signal to the group.
    prctl(PR_SET_NAME, "signal-witness");
    std::memset(program_invocation_name, 0, arguments_size);
    witness(its_end.get());
}

SignalWitness::~SignalWitness() {
    if (process_ < 0) return;
    channel_.close();
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, __WCLONE);
}

bool SignalWitness::has_seen(int number, pid_t sender) const {
    const Question question{number, sender};
    char answer = 0;
    // An answer that came too late would be taken for this one's.
    while (process_ > 0 && recv(channel_.get(), &answer, 1, MSG_DONTWAIT) > 0) {
    }
    return process_ > 0 && send(channel_.get(), &question, sizeof question, MSG_NOSIGNAL) > 0 &&
           TEMP_FAILURE_RETRY(recv(channel_.get(), &answer, 1, 0)) == 1 && answer != 0;
}

}  // namespace braid::record
