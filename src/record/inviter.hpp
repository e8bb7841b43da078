#pragma once

#include <sys/types.h>

#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/descriptor.hpp"
#include "recording/invitation.hpp"

namespace braid::record {

/// Hands the pool to the descendants of a process that ask for it: those that have lost the environment, or
/// the right or the view to open it. It has a thread of its own, since they wait for the answer as they
/// start.
class Inviter {
public:
    Inviter(pid_t root, const std::string& pool_path, int pool_file, const std::string& clock_path);
    Inviter(const Inviter&) = delete;
    Inviter& operator=(const Inviter&) = delete;
    ~Inviter();

    struct Refusal {
        pid_t process;
        std::string name;
    };
    /// The set-uid programs that have introduced themselves since the last call.
    std::vector<Refusal> take_refusals();

private:
    void work();
    void shut();
    void serve(const Descriptor& client);

    pid_t root_;
    int pool_file_;
    recording::Invitation invitation_{};
    Descriptor abstract_socket_;
    Descriptor door_;
    std::mutex mutex_;
    std::vector<Refusal> refusals_;
    std::thread thread_;
};

}  // namespace braid::record
