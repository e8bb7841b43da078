#pragma once

#include <map>

#include "formats/ctf/trace.hpp"

namespace braid::recording {

/// A recording's account of itself, held against the files that are there.
class ListedFiles {
public:
    /// One that `is_unfinished` has not listed its latest files yet.
    ListedFiles(std::string folder, bool is_unfinished, timeline::Warnings& warnings);

    /// Whether a folder under `events` is a part of the recording, and not a stray copy.
    bool has_trace(const std::string& name, long format);
    /// The same for a file in the recording's folder.
    bool has_file(const std::string& name) const;
    /// Takes strays out of `files`, and marks the streams that lack their ends. Returns false if one is
    /// missing altogether.
    bool check_trace(const std::string& name, ctf::TraceFiles& files);
    void add_missing(std::string text) { missing_.push_back(std::move(text)); }
    /// Warns of the rest. Returns whether events are missing that nothing counts.
    bool finish();

private:
    std::string folder_;
    bool is_unfinished_;
    timeline::Warnings& warnings_;
    bool exists_ = false;
    bool should_exist_ = false;
    unsigned runs_without_end_ = 0;
    /// By name, with their sizes.
    std::map<std::string, std::uint64_t> files_;
    std::vector<std::string> missing_;
};

}  // namespace braid::recording
