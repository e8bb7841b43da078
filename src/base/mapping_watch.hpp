#pragma once

#include <atomic>
#include <exception>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace braid {

/// Turns a mapped file that shrinks, which would otherwise end the process by SIGBUS, into an error.
///
/// While a watch exists, what a file has lost reads as zeros, and every later `check` throws. So check before
/// a result is given out. A SIGBUS from any other address goes where it would have gone without the watch.
class MappingWatch {
public:
    MappingWatch();
    MappingWatch(const MappingWatch&) = delete;
    MappingWatch& operator=(const MappingWatch&) = delete;
    ~MappingWatch();

    /// Makes this the current watch of every thread that has no other. It is for a program's `main`.
    void cover_process();

    /// Whether a file is known to have shrunk. It costs one load.
    bool has_failed() const { return has_failed_.load(std::memory_order_relaxed); }
    /// The same after looking at up to `most` files, in turn. Only that finds a cut that raised no signal,
    /// because it lies within a page or the file was written again.
    bool look(std::size_t most = SIZE_MAX);
    /// Throws an Error that names the file if `look` finds one.
    void check(std::size_t most = SIZE_MAX);

    /// Does `work` with this as the thread's current watch, then checks. What `work` throws gives way to a
    /// file that shrank, which is the likely cause.
    template <typename Work>
    auto checked(const Work& work, std::size_t most = SIZE_MAX) {
        const Scope scope(*this);
        try {
            auto result = work();
            check(most);
            return result;
        } catch (const std::exception&) {
            check();
            throw;
        }
    }

private:
    friend struct WatchedMapping;

    /// While it exists, `watch` is the current one on this thread.
    class Scope {
    public:
        explicit Scope(MappingWatch& watch);
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope();

    private:
        MappingWatch* outer_;
    };

    std::atomic<bool> has_failed_ = false;
    std::string failed_path_;
    std::vector<struct WatchedMapping*> mappings_;
    std::size_t turn_ = 0;
};

/// Puts a mapping under the current watch, if there is one. MappedFile does so by itself. The content of a
/// writable mapping may change; any other file may only grow.
void watch_mapping(const std::string& path, Bytes mapping, bool is_writable = false);
/// To be called before the mapping that starts there is removed. Any other address is ignored.
void unwatch_mapping(const void* start);

/// `look` and `check` of the current watch, if there is one.
bool has_mapping_failed(std::size_t most = SIZE_MAX);
void check_mappings(std::size_t most = SIZE_MAX);

}  // namespace braid
