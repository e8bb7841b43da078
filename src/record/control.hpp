#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.hpp"

// The channel between `braid ctl` and a recorder: a socket beside the pool, which only its owner can open. A
// request is lines of words; an answer is `+` or `-`, and text. It depends on no layout, so
// any two versions can talk.

namespace braid::record {

struct Request {
    std::vector<std::string> words;
    Descriptor client;

    void answer(bool success, const std::string& text) const;
};

class ControlSocket {
public:
    /// A file system without sockets leaves the recording without control, and no more.
    explicit ControlSocket(const std::string& pool_path);

    std::optional<Request> poll() const;

private:
    Descriptor socket_;
};

/// Returns the answer of the folder's recorder. Throws Error if there is none, or if it refuses.
std::string ask_recorder(const std::string& folder, const std::vector<std::string>& words);

}  // namespace braid::record
