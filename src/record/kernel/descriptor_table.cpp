#include "record/kernel/descriptor_table.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"

namespace braid::record {

DescriptorTable::DescriptorTable(const std::vector<int>& shared) try
    : thread_([this] {
          for (given_.acquire(); work_; given_.acquire()) {
              (*work_)();
              done_.release();
          }
      }) {
    const std::vector<std::uint64_t> open_files = list_numbered("/proc/self/fd");
    bool is_own = false;
    run([&] {
        // Containers forbid the first call, and kernels before 5.9 lack the second.
        constexpr long close_range = 436;
        constexpr unsigned close_range_unshare = 2;
        is_own = unshare(CLONE_FILES) == 0 || syscall(close_range, ~0U, ~0U, close_range_unshare) == 0;
        for (const std::uint64_t file : open_files) {
            if (is_own && file > STDERR_FILENO &&
                std::ranges::find(shared, static_cast<int>(file)) == shared.end())
                close(static_cast<int>(file));
        }
    });
    if (is_own) return;
    stop();
    throw Error("they need more descriptors than allowed; choose fewer, or raise 'ulimit -Hn'");
} catch (const std::system_error&) {
    throw Error("they need more descriptors and threads than allowed; choose fewer, or raise 'ulimit -Hn'");
}

DescriptorTable::~DescriptorTable() {
    stop();
}

void DescriptorTable::stop() {
    work_ = nullptr;
    given_.release();
    thread_.join();
}

void DescriptorTable::run(const std::function<void()>& work) {
    work_ = &work;
    given_.release();
    done_.acquire();
}

}  // namespace braid::record
