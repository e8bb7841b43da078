#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "base/mapped_file.hpp"

namespace braid::capture {

/// A capture's bytes: files that follow one another, or a live stream such as `-`, a pipe or a serial port.
class Input {
public:
    explicit Input(const std::vector<std::string>& paths);

    const std::string& name() const { return name_; }

    /// The whole capture, if it is one file.
    std::optional<Bytes> whole() const;

    /// The files, of which a stream has none.
    std::vector<Bytes> files() const;

    /// Up to `size` bytes from the start, which `read` will still deliver. A stream gives what it has as soon
    /// as it pauses with more than last time. Returns false in `more` if the capture has nothing further to
    /// show.
    Bytes peek(std::size_t size, bool& more);

    /// What `peek` has taken from a stream so far.
    Bytes peeked() const { return head_; }

    /// Passes on each piece as it arrives.
    void read(const std::function<void(Bytes)>& take);

private:
    bool read_some(std::vector<std::uint8_t>& buffer) const;

    std::string name_;
    std::vector<MappedFile> files_;
    Descriptor stream_;
    std::vector<std::uint8_t> head_;
    bool ended_ = false;
};

}  // namespace braid::capture
