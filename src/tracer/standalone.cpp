#include "tracer/standalone.hpp"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "recording/description.hpp"
#include "recording/drain.hpp"
#include "tracer/discovery.hpp"
#include "tracer/process_status.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

constexpr uint64_t standalone_pool_size = 16 << 20;

char folder[longest_folder + 1];
uint64_t drained_at;
bool has_complained;
/// A mapping of one page of the pool. It keeps the file open, and so the member lock held, in this process
/// and in its children until they exit or call exec.
void* membership;
/// Of the pool, so that the deputy can be asked after the connection has closed.
Header* shared_header;
/// In the process that started it.
pid_t deputy;
constexpr size_t shared_size = offsetof(Header, losses);

/// Opens the pool file and holds its drain lock. The lock is released explicitly, because closing would not
/// release it if a fork has copied the descriptor.
class DrainRight {
public:
    DrainRight(int flags, bool wait) : file_(Path("%s/pool", folder), O_RDWR | flags) {
        held_ = file_ && lock_byte(file_.get(), drain_lock, LockMode::exclusive, wait);
    }
    DrainRight(const DrainRight&) = delete;
    DrainRight& operator=(const DrainRight&) = delete;
    ~DrainRight() {
        if (held_) lock_byte(file_.get(), drain_lock, LockMode::none, false);
    }

    explicit operator bool() const { return held_; }
    int file() const { return file_.get(); }
    /// The last member removed the file while this one waited for it.
    bool stale() const {
        struct stat status{};
        return fstat(file_.get(), &status) != 0 || status.st_nlink == 0;
    }

private:
    StandardDescriptors occupied_;
    File file_;
    bool held_;
};

const char* resolve_folder() {
    const char* wanted = secure_getenv("BRAID_OUTPUT");
    if (mkdir(wanted, 0700) != 0 && errno != EEXIST) return strerror(errno);
    static char absolute[4096];
    if (!realpath(wanted, absolute)) return strerror(errno);
    if (strlen(absolute) >= sizeof folder) return strerror(ENAMETOOLONG);
    strcpy(folder, absolute);
    // Children must find the same folder after a change of directory.
    if (wanted[0] != '/') setenv("BRAID_OUTPUT", folder, 1);
    return nullptr;
}

/// Returns false if they do not fit.
bool add_rules(const Pool& pool) {
    const char* wanted = secure_getenv("BRAID_EVENTS");
    for (Text globs = Text::of(wanted && *wanted ? wanted : "*"); globs.size > 0;) {
        Text glob = globs.take_until(',');
        while (glob.size > 0 && *glob.data == ' ') {
            glob.take_until(' ');
        }
        if (!pool.header().add_rule(true, glob.data, glob.size)) return false;
    }
    return true;
}

const char* create_pool(int file) {
    const char* reason = nullptr;
    const char* wanted = secure_getenv("BRAID_CLOCK");
    const bool system = wanted && strcmp(wanted, "clock_gettime") == 0;
    if (wanted && *wanted && !system && strcmp(wanted, "auto") != 0)
        return "BRAID_CLOCK must be auto or clock_gettime";
    const clock::Settings settings =
        system ? clock::Settings{.frequency = clock::one_second} : clock::choose_built_in(&reason);
    const Geometry geometry = Geometry::for_size(standalone_pool_size);
    if (!fits_file_limit(geometry.file_size())) return strerror(EFBIG);

    Pool pool;
    int failure = ftruncate(file, 0) != 0
                      ? errno
                      : pool.create(file, geometry, {.thread_names = 1, .self_draining = 1}, settings);
    if (!failure && !add_rules(pool)) failure = E2BIG;
    if (!failure) {
        clock::Clock clock;
        clock.open(settings, nullptr, &pool.header().extension);
        Ledger* ledger = nullptr;
        failure = Ledger::create(Path("%s/pool.ledger", folder), geometry, settings, program_invocation_name,
                                 &ledger);
        if (!failure) failure = Drain(pool, *ledger, &clock, folder).start();
        if (ledger) ledger->unmap();
    }
    pool.unmap();
    if (failure) remove_pool(Path("%s/pool", folder));
    if (failure == E2BIG) return "the globs of BRAID_EVENTS exceed 32 KiB; use wider ones";
    return failure ? strerror(failure) : nullptr;
}

/// Runs `work` on the folder's recording. The clock is only read if it is the one that the recording began
/// with.
template <typename Work>
bool with_drain(int file, Work work) {
    Ledger* ledger = Ledger::open(Path("%s/pool.ledger", folder), MAP_SHARED);
    Pool pool;
    const bool usable =
        ledger && ledger->fits_pool(file) && pool.map(file, ledger->geometry, MAP_SHARED) == 0;
    if (usable) {
        clock::Clock clock;
        const bool live =
            ledger->is_from_this_boot() && !clock.open(ledger->clock, nullptr, &pool.header().extension);
        Drain drain(pool, *ledger, live ? &clock : nullptr, folder);
        drain.resume();
        work(drain, *ledger);
    }
    pool.unmap();
    if (ledger) ledger->unmap();
    return usable;
}

/// Drains all that is committed, and finishes the recording if no member is left. Returns false if it cannot.
bool drain_for_leaver() {
    const DrainRight right(0, true);
    if (!right || right.stale()) return false;
    const bool last = !byte_is_locked(right.file(), member_lock);
    const bool drained = with_drain(right.file(), [&](Drain& drain, Ledger& ledger) {
        last ? drain.finish() : drain.flush();
        if (last && ledger.write_error)
            report_problem(folder, strerror(static_cast<int>(ledger.write_error)));
    });
    if (last && drained) remove_pool(Path("%s/pool", folder));
    return drained;
}

/// A descendant that was executed without root's rights cannot open the folder.
void invite_descendants(int listener, uint32_t root) {
    for (int accepted = 0; (accepted = accept(listener, nullptr, nullptr)) >= 0;) {
        const File client(accepted);
        ucred peer{};
        socklen_t size = sizeof peer;
        if (getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
            !any_ancestor(read_status(Path("/proc/%d/stat", peer.pid)),
                          [&](uint32_t process) { return process == root; })) {
            continue;
        }
        Introduction introduction;
        pollfd ready{client.get(), POLLIN, 0};
        if (poll(&ready, 1, 1000) != 1 || read(client.get(), &introduction, sizeof introduction) <= 0)
            continue;
        Invitation invitation{};
        DescriptorMessage(&invitation, sizeof invitation)
            .send(client.get(), File(Path("%s/pool", folder), O_RDWR).get());
    }
}

/// A connection rings the doorbell, by way of SIGIO.
void ring_on_connection(int listener) {
    signal(SIGIO, [](int) { shared_header->doorbell.store(0); });
    fcntl(listener, F_SETOWN, static_cast<int>(syscall(SYS_getpid)));
    fcntl(listener, F_SETFL, O_ASYNC | O_NONBLOCK);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGIO);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
}

/// Leaves the recording as it is if the members end without a word, as it would be without a deputy.
[[noreturn]] void serve_as_deputy(Header& header, int listener, uint32_t root) {
    prctl(PR_SET_NAME, "braid-deputy");
    dup2(listener, 0);
    constexpr long close_range = 436;
    if (syscall(close_range, 1, ~0U, 0) != 0) {
        for (int file = 1; file < 1024; ++file) {
            close(file);
        }
    }
    // Messages must not go into the files that it opens.
    dup2(0, STDOUT_FILENO);
    dup2(0, STDERR_FILENO);
    ring_on_connection(0);
    if (chdir("/") != 0) _exit(1);
    for (const File pool(Path("%s/pool", folder), O_RDWR); pool;) {
        header.doorbell.store(1);
        invite_descendants(0, root);
        if (const uint32_t leavers = header.leavers.load()) {
            drain_for_leaver();
            header.leavers.add(-leavers);
            wake_all(header.leavers);
        }
        // The first process is no member while it calls exec.
        const bool is_needed = static_cast<uint32_t>(getppid()) == root || header.leavers.load() ||
                               byte_is_locked(pool.get(), drain_lock) ||
                               byte_is_locked(pool.get(), member_lock);
        if (header.closed.load() || !is_needed) break;

        wait_for_change(header.doorbell, 1, 500 * millisecond);
        if (header.doorbell.load() != 0) continue;
        const DrainRight right(0, true);
        if (!right || right.stale()) break;
        with_drain(right.file(), [](Drain& drain, Ledger&) { drain.run(); });
    }
    header.has_deputy.store(0);
    _exit(0);
}

/// The child sends no SIGCHLD and is hidden from `wait`, and signals stay blocked in it.
void start_deputy() {
    if (geteuid() != 0 || !shared_header) return;
    const auto root = static_cast<uint32_t>(getpid());
    const InvitationAddress address(root);
    const File listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    if (!listener) return;
    // After exec, the deputy of the earlier program may still be leaving.
    constexpr int most_attempts = 100;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        if (bind(listener.get(), address.get(), address.size) == 0 || errno != EADDRINUSE) break;
        poll(nullptr, 0, 1);
    }
    listen(listener.get(), SOMAXCONN);

    shared_header->has_deputy.store(1);
    deputy = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
    if (deputy == 0) serve_as_deputy(*shared_header, listener.get(), root);
    if (deputy < 0) shared_header->has_deputy.store(0);
}

/// `file` must be an opening of the pool that no other process has.
const char* become_member(int file) {
    if (!lock_byte(file, member_lock, LockMode::shared, false)) return strerror(errno);
    membership = mmap(nullptr, 1, PROT_NONE, MAP_SHARED, file, 0);
    return nullptr;
}

/// `problem` is why the folder cannot be used.
const char* join_through_deputy(Connection& connection, const char* problem) {
    static Invitation invitation;
    const StandardDescriptors placeholders;
    const File pool(ask_for_invitation(invitation, true));
    // A recorder's invitation has a path.
    if (!pool || *invitation.pool_path) return problem;
    if (const char* other = connection.pool.open(pool.get())) return other;
    shared_header = static_cast<Header*>(map_unlocked(pool.get(), 0, shared_size, MAP_SHARED));
    snprintf(folder, sizeof folder, "%s", secure_getenv("BRAID_OUTPUT"));
    // The mappings above would keep a lock on this opening for too long.
    return become_member(File(ask_for_invitation(invitation, true)).get());
}

}  // namespace

bool wants_standalone() {
    const char* wanted = secure_getenv("BRAID_OUTPUT");
    return wanted && *wanted;
}

const char* join_standalone(Connection& connection) {
    snprintf(connection.pool_path, sizeof connection.pool_path, "BRAID_OUTPUT=%.900s",
             secure_getenv("BRAID_OUTPUT"));
    if (const char* problem = resolve_folder()) return join_through_deputy(connection, problem);
    for (;;) {
        const DrainRight right(O_CREAT | O_NOFOLLOW, true);
        if (!right)
            return errno == ELOOP ? "braid record is using this folder, or was killed; see braid recover"
                                  : join_through_deputy(connection, strerror(errno));
        if (right.stale()) continue;
        if (Incompatibility::of_pool(right.file(), Path("%s/pool", folder))) {
            return "another version of braid, or another processor's, is using it or left it unfinished; "
                   "choose another folder, or run that one's 'braid recover'";
        }
        if (!is_pool_file(right.file()))
            return "it holds a file named pool that is not braid's; choose another folder";
        if (byte_is_locked(right.file(), recorder_lock)) return "braid record is using this folder";
        const bool is_first = !byte_is_locked(right.file(), member_lock);
        if (is_first) {
            // If an earlier run was killed, the events that it left in the pool are saved first.
            if (Ledger::is_sound(Path("%s/pool.ledger", folder))) {
                with_drain(right.file(), [](Drain& drain, Ledger&) {
                    if (drain.take_over() != Drain::Files::unwritable) drain.finish();
                });
                // Its deputy may still have the file mapped.
                remove_pool(Path("%s/pool", folder));
                if (right.stale()) continue;
            }
            if (const char* problem = create_pool(right.file())) return problem;
        }
        // A process that cannot record gives up its member lock, or the others could never finish the
        // recording.
        if (const char* problem = connection.pool.open(right.file())) return problem;
        shared_header = static_cast<Header*>(map_unlocked(right.file(), 0, shared_size, MAP_SHARED));
        if (is_first) start_deputy();
        return become_member(File(Path("%s/pool", folder), O_RDONLY).get());
    }
}

bool is_due_to_drain(Urgency urgency) {
    // The time is read without a lock. A torn value only causes one drain too many or too few.
    if (urgency == Urgency::none && steady_time() - drained_at < 1000 * millisecond) return false;
    return urgency == Urgency::now || !this_process().lock.load();
}

bool drain_standalone(const Connection& connection, Urgency urgency) {
    const uint32_t freed = connection.pool.header().freed.load();
    const ProcessLock lock;
    if (freed != connection.pool.header().freed.load()) return true;
    const DrainRight right(0, urgency == Urgency::now);
    if (!right && urgency == Urgency::now && !has_complained && !connection.pool.header().has_deputy.load()) {
        has_complained = true;
        report_problem(folder, strerror(errno));
    }
    drained_at = steady_time();
    return right && !right.stale() && with_drain(right.file(), [](Drain& drain, Ledger&) { drain.run(); });
}

void leave_standalone() {
    const bool can_drain = static_cast<bool>(File(Path("%s/pool", folder), O_RDWR));
    munmap(membership, 1);
    if (can_drain || !shared_header) {
        drain_for_leaver();
    } else {
        shared_header->leavers.add(1);
        shared_header->wake_recorder();
        constexpr int most_waits = 50;
        for (int waits = 0; waits < most_waits && shared_header->has_deputy.load(); ++waits) {
            const uint32_t leavers = shared_header->leavers.load();
            if (leavers == 0) break;
            wait_for_change(shared_header->leavers, leavers, 100 * millisecond);
        }
    }
    if (!shared_header) return;
    // A library that is loaded again and again must not leave a zombie each time.
    if (shared_header->closed.load() && deputy > 0) waitpid(deputy, nullptr, static_cast<int>(__WCLONE));

    munmap(shared_header, shared_size);
}

}  // namespace braid::tracer
