#include "base/mapping_watch.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <mutex>
#include <utility>

#include "base/error.hpp"

namespace braid {

struct WatchedMapping {
    MappingWatch* watch = nullptr;
    /// Its place in the watch's list.
    std::size_t index = 0;
    std::string path;
    Bytes bytes;
    bool is_writable = false;
    /// The last bytes that are not zeros, and a copy. A cut that changes what is read changes these, or makes
    /// reading them fault, so no system call is needed to find it.
    Bytes tail;
    std::uint8_t known_tail[16] = {};

    void join() {
        index = watch->mappings_.size();
        watch->mappings_.push_back(this);
        if (is_writable) return;
        constexpr std::size_t smallest_page = 4096;
        const std::size_t last_page = (bytes.size() - 1) / smallest_page * smallest_page;
        std::size_t end = bytes.size();
        while (end > last_page + 1 && bytes[end - 1] == 0) {
            --end;
        }
        tail = bytes.first(end).last(std::min(end, sizeof known_tail));
        std::ranges::copy(tail, known_tail);
    }

    void leave() {
        look();
        (watch->mappings_[index] = watch->mappings_.back())->index = index;
        watch->mappings_.pop_back();
    }

    void look() {
        if (!std::equal(tail.begin(), tail.end(), known_tail)) fail();
    }

    /// It allocates nothing, since the signal handler calls it.
    void fail() {
        if (!watch->has_failed_.exchange(true)) watch->failed_path_.swap(path);
    }
};

namespace {

/// This state is global because a signal handler is shared by the whole process.
struct Watches {
    /// The handler takes it too, which is safe because a fault comes from the thread's own read.
    std::recursive_mutex mutex;
    /// By the address of their end.
    std::map<std::uintptr_t, WatchedMapping> mappings;
    std::size_t count = 0;
    bool is_handling = false;
    struct sigaction replaced{};
};

/// Never destroyed: a static object may own a mapping.
Watches& watches() {
    static Watches& all = *new Watches;
    return all;
}

thread_local MappingWatch* thread_watch = nullptr;
std::atomic<MappingWatch*> process_watch = nullptr;

MappingWatch* current_watch() {
    return thread_watch ? thread_watch : process_watch.load(std::memory_order_relaxed);
}

WatchedMapping* mapping_at(const void* place) {
    const auto found = watches().mappings.upper_bound(reinterpret_cast<std::uintptr_t>(place));
    return found != watches().mappings.end() && found->second.bytes.data() <= place ? &found->second
                                                                                    : nullptr;
}

std::uintptr_t end_of(Bytes mapping) {
    return reinterpret_cast<std::uintptr_t>(mapping.data()) + mapping.size();
}

bool replace_with_zeros(const void* place) {
    const std::lock_guard lock(watches().mutex);
    WatchedMapping* mapping = mapping_at(place);
    if (!mapping) return false;
    mapping->fail();
    const auto page = reinterpret_cast<std::uintptr_t>(place) & -static_cast<std::uintptr_t>(getpagesize());
    return mmap(reinterpret_cast<void*>(page), end_of(mapping->bytes) - page,
                PROT_READ | (mapping->is_writable ? PROT_WRITE : 0),
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}

bool has_handler(const struct sigaction& action) {
    return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void on_bus_error(int number, siginfo_t* details, void* context) {
    const int saved_errno = errno;
    const bool is_repaired = details->si_code == BUS_ADRERR && replace_with_zeros(details->si_addr);
    errno = saved_errno;
    if (is_repaired) return;

    const struct sigaction replaced = watches().replaced;
    if (has_handler(replaced)) {
        if (replaced.sa_flags & SA_RESETHAND) watches().replaced.sa_handler = SIG_DFL;
        replaced.sa_flags& SA_SIGINFO ? replaced.sa_sigaction(number, details, context)
                                      : replaced.sa_handler(number);
    } else if (replaced.sa_handler == SIG_DFL || details->si_code > 0) {
        // A fault cannot be ignored, though a signal that was sent can.
        std::signal(number, SIG_DFL);
        std::raise(number);
    }
}

}  // namespace

MappingWatch::MappingWatch() {
    Watches& all = watches();
    const std::lock_guard lock(all.mutex);
    ++all.count;
    struct sigaction action{};
    sigaction(SIGBUS, nullptr, &action);
    // A handler that was put over ours may pass signals on to it, so replacing that one could make a loop.
    if (all.is_handling && has_handler(action)) return;
    all.replaced = action;
    all.is_handling = true;
    action.sa_sigaction = on_bus_error;
    action.sa_flags = (action.sa_flags & (SA_NODEFER | SA_RESTART)) | SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGBUS, &action, nullptr);
}

MappingWatch::~MappingWatch() {
    Watches& all = watches();
    const std::lock_guard lock(all.mutex);
    if (process_watch == this) process_watch = nullptr;
    for (const WatchedMapping* mapping : mappings_) {
        all.mappings.erase(end_of(mapping->bytes));
    }
    struct sigaction action{};
    if (--all.count != 0 || sigaction(SIGBUS, nullptr, &action) != 0 || action.sa_sigaction != on_bus_error)
        return;
    sigaction(SIGBUS, &all.replaced, nullptr);
    all.is_handling = false;
}

MappingWatch::Scope::Scope(MappingWatch& watch) : outer_(std::exchange(thread_watch, &watch)) {}

MappingWatch::Scope::~Scope() {
    thread_watch = outer_;
}

void MappingWatch::cover_process() {
    process_watch = this;
}

bool MappingWatch::look(std::size_t most) {
    if (most == 0 && !has_failed()) return false;
    const std::lock_guard lock(watches().mutex);
    for (std::size_t left = std::min(most, mappings_.size()); left > 0; --left) {
        if (++turn_ >= mappings_.size()) turn_ = 0;
        mappings_[turn_]->look();
    }
    return has_failed();
}

void MappingWatch::check(std::size_t most) {
    if (!look(most)) return;
    throw Error(failed_path_ +
                " shrank or was overwritten while it was being read; read it again once nothing changes it");
}

void watch_mapping(const std::string& path, Bytes mapping, bool is_writable) {
    MappingWatch* watch = current_watch();
    if (!watch || mapping.empty()) return;
    const std::lock_guard lock(watches().mutex);
    (watches().mappings[end_of(mapping)] = {.watch = watch,
                                            .path = path,
                                            .bytes = mapping,
                                            .is_writable = is_writable})
        .join();
}

void unwatch_mapping(const void* start) {
    const std::lock_guard lock(watches().mutex);
    if (WatchedMapping* mapping = mapping_at(start)) {
        mapping->leave();
        watches().mappings.erase(end_of(mapping->bytes));
    }
}

bool has_mapping_failed(std::size_t most) {
    MappingWatch* watch = current_watch();
    return watch && watch->look(most);
}

void check_mappings(std::size_t most) {
    if (MappingWatch* watch = current_watch()) watch->check(most);
}

}  // namespace braid
