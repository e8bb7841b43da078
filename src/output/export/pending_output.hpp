#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "base/interruption.hpp"

namespace braid::output {

/// A file or a folder that appears under its name only when it is whole. Until then it lies beside that place
/// under a hidden name, and destruction removes it.
class PendingOutput {
public:
    enum class Kind : std::uint8_t { text_file, binary_file, folder };

    /// A file replaces an older one; `-`, a pipe or a device is written directly. A folder must be new or
    /// empty, and a binary file no terminal. Throws Error.
    PendingOutput(std::string path, Kind kind);
    ~PendingOutput();

    /// For a file. Unbuffered, so hand it large pieces.
    void write(std::string_view data);
    /// Where a folder's files go.
    const std::string& folder();
    /// As the user gave it, for messages.
    const std::string& name() const { return name_; }

    /// Throws if the process has been interrupted.
    void commit();

private:
    /// Put off until there is something to write, so that Ctrl-C need not wait for the input to be opened.
    void create();

    std::optional<Cleanup> cleanup_;
    std::string name_;
    std::string target_;
    std::string temporary_;
    bool is_folder_;
    /// Set while creation is due.
    std::optional<mode_t> mode_;
    Descriptor file_;
};

}  // namespace braid::output
