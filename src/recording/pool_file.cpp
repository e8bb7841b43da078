#include "recording/pool_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/mapping_watch.hpp"

#include "recording/folder_identity.hpp"
#include "recording/invitation.hpp"

namespace braid::recording {
namespace {

/// Maps zeros over the part of a truncated pool from `offset` on. Safe in a signal handler.
bool replace_with_zeros(const Pool& pool, std::size_t offset) {
    const std::size_t size = pool.geometry().file_size();
    offset -= offset % static_cast<std::size_t>(getpagesize());
    return offset < size &&
           mmap(reinterpret_cast<char*>(&pool.header()) + offset, size - offset, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}

const Pool* volatile guarded_pool;
struct sigaction other_bus_action;

/// A program may even truncate the pool while it is being drained.
void guard_against_truncation(const Pool& pool) {
    guarded_pool = &pool;
    static const int installed [[maybe_unused]] = [] {
        struct sigaction action{};
        action.sa_flags = SA_SIGINFO;
        action.sa_sigaction = [](int number, siginfo_t* details, void* context) {
            const Pool* guarded = guarded_pool;
            const auto address = reinterpret_cast<std::uintptr_t>(details->si_addr);
            if (guarded &&
                replace_with_zeros(*guarded, address - reinterpret_cast<std::uintptr_t>(&guarded->header())))
                return;
            if (other_bus_action.sa_flags & SA_SIGINFO)
                return other_bus_action.sa_sigaction(number, details, context);
            sigaction(number, &other_bus_action, nullptr);
        };
        return sigaction(SIGBUS, &action, &other_bus_action);
    }();
}

bool is_locked(const std::string& path, int byte) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    return file && byte_is_locked(file.get(), byte);
}

}  // namespace

std::string describe_layout(std::uint32_t version) {
    return "is of another version of braid (layout " + std::to_string(version) + ", and this one knows " +
           std::to_string(layout_version) + ")";
}

PoolFile::PoolFile(const std::string& folder, const Geometry& geometry, const Options& options,
                   const clock::Settings& clock, const std::string& command)
    : path_(std::string(shared_pool_prefix) + "XXXXXXXXXX") {
    const std::string link = std::filesystem::absolute(folder + "/pool");
    file_ = Descriptor(mkostemp(path_.data(), O_CLOEXEC));
    int failure = !file_ || symlink(path_.c_str(), link.c_str()) != 0
                      ? errno
                      : create(geometry, options, clock, command);
    if (failure) {
        unmap();
        if (file_) remove_pool(path_.c_str());
        unlink(link.c_str());
        path_ = link;
        file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        failure = !file_                                       ? errno
                  : path_.size() >= sizeof(Mailbox::pool_path) ? ENAMETOOLONG
                                                               : create(geometry, options, clock, command);
    }
    if (failure) {
        unmap();
        remove_pool(path_.c_str());
        throw Error("cannot create a buffer in /dev/shm or in " + folder + ": " + describe_errno(failure) +
                    (failure == EFBIG ? "; raise 'ulimit -f', or lower --buffer-size" : "; make room"));
    }
    if (std::error_code ignored; path_ != link)
        std::filesystem::create_symlink(FolderIdentity::of(folder).text(), owner_path(path_), ignored);
    guard_against_truncation(pool_);
}

int PoolFile::create(const Geometry& geometry, const Options& options, const clock::Settings& clock,
                     const std::string& command) {
    // The lock has a descriptor of its own, because the command may inherit the other.
    lock_ = Descriptor(open(path_.c_str(), O_RDWR | O_CLOEXEC));
    if (!lock_byte(lock_.get(), recorder_lock, LockMode::exclusive, false)) return errno;
    if (const int failure = pool_.create(file_.get(), geometry, options, clock)) return failure;
    return Ledger::create((path_ + ".ledger").c_str(), geometry, clock, command.c_str(), &ledger_);
}

PoolFile::PoolFile(const std::string& folder, Access access) : path_(find(folder)) {
    const bool shared = access == Access::shared;
    file_ = Descriptor(open(path_.c_str(), (shared ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK));
    if (!file_) {
        throw Error(
            "the buffer of " + folder + ", " + path_ + ", cannot be opened: " + describe_errno() +
            (errno == ENOENT ? " (it does not survive a restart, or a move to another machine)" : ""));
    }
    lock_byte(file_.get(), drain_lock, shared ? LockMode::exclusive : LockMode::shared, true);
    refuse_incompatible(folder);
    // A live recorder's ledger changes while it is looked at, and is only read for its sizes.
    const std::string ledger_path = path_ + ".ledger";
    if (byte_is_locked(file_.get(), recorder_lock) || Ledger::is_sound(ledger_path.c_str()))
        ledger_ = Ledger::open(ledger_path.c_str(), shared ? MAP_SHARED : MAP_PRIVATE);
    if (!ledger_) {
        throw Error("the buffer of " + folder + ", " + path_ + ", lacks a sound ledger; without " + folder +
                    "/pool, the recording holds what had been written to its files");
    }
    const int flags = shared ? MAP_SHARED : MAP_PRIVATE | MAP_NORESERVE;
    if (const int failure = pool_.map(file_.get(), ledger_->geometry, flags)) {
        unmap();
        throw_errno("cannot map " + path_, failure);
    }
    const std::uint64_t size = size_of_file(file_.get());
    if (size < ledger_->geometry.file_size()) replace_with_zeros(pool_, size + getpagesize() - 1);
    if (shared) return;
    const auto watch = [](const std::string& path, const void* start, std::uint64_t length) {
        watch_mapping(path, {static_cast<const std::uint8_t*>(start), static_cast<std::size_t>(length)},
                      true);
    };
    watch(path_, &pool_.header(), std::min(size, ledger_->geometry.file_size()));
    watch(ledger_path, ledger_, size_on_disk(ledger_path));
    is_watched_ = true;
}

PoolFile::~PoolFile() {
    unmap();
}

void PoolFile::unmap() {
    if (std::exchange(is_watched_, false)) {
        unwatch_mapping(&pool_.header());
        unwatch_mapping(ledger_);
    }
    if (guarded_pool == &pool_) guarded_pool = nullptr;
    pool_.unmap();
    if (ledger_) std::exchange(ledger_, nullptr)->unmap();
}

std::string PoolFile::find(const std::string& folder) {
    const std::string link = folder + "/pool";
    std::error_code failure;
    const std::string target = std::filesystem::read_symlink(link, failure);
    // A link to any other place was not made by braid. It is ignored, so that `remove` never deletes its
    // target.
    if (!failure)
        return target.starts_with(shared_pool_prefix) && target.rfind('/') < shared_pool_prefix.size()
                   ? target
                   : "";
    const Descriptor file(open(link.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    // A program may have overwritten the pool, but not its ledger.
    return file && (is_pool_file(file.get()) || access((link + ".ledger").c_str(), F_OK) == 0) ? link : "";
}

void PoolFile::refuse_incompatible(const std::string& folder) {
    const std::string path = find(folder);
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const auto mismatch = Incompatibility::of_pool(file.get(), path.c_str());
    if (!file || !mismatch) return;
    throw Error("the buffer of " + folder + ", " + path + ", " +
                (mismatch.byte_order
                     ? "has another byte order; use the 'braid-record' of the machine that recorded it"
                     : describe_layout(mismatch.version) + "; use the version that recorded it"));
}

bool PoolFile::has_recorder(const std::string& folder) {
    // The folder's own lock also shows from a container that has another /dev/shm.
    return is_locked(folder + "/pool", recorder_lock) || is_locked(folder + "/", recorder_lock);
}

bool PoolFile::has_members(const std::string& folder) {
    return is_locked(folder + "/pool", member_lock);
}

void PoolFile::remove(const std::string& folder, const std::string& path) {
    if (path.empty()) return;
    const bool is_linked = find(folder) == path;
    unlink(control_path(path).c_str());
    remove_tree(flight_data_path(path));
    remove_pool(path.c_str());
    unlink(owner_path(path).c_str());
    unlink((path + root_suffix).c_str());
    unlink((path + door_suffix).c_str());
    if (is_linked) unlink((folder + "/pool").c_str());
}

void PoolFile::release_memory() const {
    const Geometry& geometry = pool_.geometry();
    fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              static_cast<off_t>(geometry.data_offset()),
              static_cast<off_t>(geometry.file_size() - geometry.data_offset()));
}

}  // namespace braid::recording
