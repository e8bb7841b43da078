#include "record/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <vector>

namespace braid::record {
namespace {

std::vector<int> passed_on() {
    std::vector<int> numbers{SIGINT,  SIGTERM,  SIGHUP,    SIGQUIT, SIGUSR1, SIGUSR2,
                             SIGALRM, SIGWINCH, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR};
    for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) {
        numbers.push_back(number);
    }
    return numbers;
}

std::atomic<pid_t> signal_receiver;
std::atomic<const SignalWitness*> signal_witness;
std::atomic<int> stop_requests;
std::atomic<int> interrupted;

void note_signal(int number, siginfo_t* details, void* /*context*/) {
    const int saved = errno;
    const pid_t receiver = signal_receiver;
    // The terminal sends a hang-up only to the session's leader, so in that case it must be forwarded.
    const bool from_terminal = details->si_code == SI_KERNEL && !(number == SIGHUP && getsid(0) == getpid());
    if (receiver && !from_terminal && details->si_pid != receiver) {
        const SignalWitness* witness = signal_witness;
        if (!witness || getpgid(receiver) != getpgrp() || !witness->has_seen(number, details->si_pid))
            kill(receiver, number);
    }
    if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) stop_requests = 1;
    if (number == SIGINT && from_terminal) interrupted = 1;
    errno = saved;
}

}  // namespace

Signals::Signals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : passed_on()) {
        sigaddset(&held, number);
    }
    // Threads that start before `listen` keep this mask, so signals come to the main one.
    sigprocmask(SIG_BLOCK, &held, &mask_);

    struct sigaction action{};
    action.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &action, &on_pipe_);
    sigaction(SIGXFSZ, &action, &on_file_size_);
    // The handler does nothing. It exists so that SIGCHLD interrupts the recorder's sleep.
    action.sa_handler = [](int) {};
    action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
    sigaction(SIGCHLD, &action, &on_child_);
}

void Signals::restore() const {
    sigaction(SIGPIPE, &on_pipe_, nullptr);
    sigaction(SIGXFSZ, &on_file_size_, nullptr);
    sigaction(SIGCHLD, &on_child_, nullptr);
    sigprocmask(SIG_SETMASK, &mask_, nullptr);
}

void Signals::listen(pid_t receiver, const SignalWitness* witness) const {
    signal_witness = witness;
    signal_receiver = receiver;
    struct sigaction action{};
    action.sa_sigaction = note_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    // The witness takes one question at a time.
    sigfillset(&action.sa_mask);
    for (const int number : passed_on()) {
        struct sigaction before{};
        sigaction(number, &action, &before);
        // Under nohup, a hang-up stays ignored.
        if (number == SIGHUP && before.sa_handler == SIG_IGN) sigaction(number, &before, nullptr);
    }
    sigprocmask(SIG_SETMASK, &mask_, nullptr);
}

void Signals::stop_forwarding() {
    signal_receiver = 0;
}

void Signals::end_if_interrupted() {
    if (!interrupted) return;
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
}

bool Signals::take_stop_request() {
    return stop_requests.exchange(0) != 0;
}

}  // namespace braid::record
