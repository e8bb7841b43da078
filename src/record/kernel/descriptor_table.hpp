#pragma once

#include <functional>
#include <semaphore>
#include <thread>
#include <vector>

namespace braid::record {

/// The limit on descriptors holds for each table of them, and a thread can have a table of its own. This is
/// such a thread. Its descriptors are closed when it ends.
class DescriptorTable {
public:
    /// It starts with copies of the `shared` ones. Throws Error.
    explicit DescriptorTable(const std::vector<int>& shared);
    DescriptorTable(const DescriptorTable&) = delete;
    DescriptorTable& operator=(const DescriptorTable&) = delete;
    ~DescriptorTable();

    /// Returns when `work`, which must not throw, has been done with this table.
    void run(const std::function<void()>& work);

private:
    void stop();

    const std::function<void()>* work_ = nullptr;
    std::binary_semaphore given_{0};
    std::binary_semaphore done_{0};
    std::thread thread_;
};

}  // namespace braid::record
