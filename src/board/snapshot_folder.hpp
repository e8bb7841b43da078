#pragma once

#include <sys/types.h>

#include "board/capture.hpp"

namespace braid::board {

/// Writes an Arm DS snapshot (ARM-ECM-0611873). Reading an ETF empties it, so all that can go wrong with the
/// folder and the code is met before the trace is read. Unless it gets a dump, the folder is removed again.
class SnapshotFolder {
public:
    /// Throws Error if `path` holds anything.
    explicit SnapshotFolder(std::string path);
    SnapshotFolder(const SnapshotFolder&) = delete;
    SnapshotFolder& operator=(const SnapshotFolder&) = delete;
    ~SnapshotFolder();

    /// `FILE[@ADDRESS]`: an ELF file and how far it was moved, or plain bytes and where they were.
    void add_image(const std::string& argument);
    /// The code that a running process has mapped.
    void add_process(pid_t process);
    bool has_code() const { return !regions_.empty(); }

    void write(const Dump& dump);

private:
    void add_region(std::uint64_t address, std::string_view bytes);
    void put(const std::string& name, std::string_view content);

    std::string path_;
    bool created_ = false;
    bool kept_ = false;
    std::vector<std::string> files_;
    std::string regions_;
};

}  // namespace braid::board
