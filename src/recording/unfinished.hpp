#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace braid::recording {

/// Where a recording's files are: its folder; for a flight recorder, what it holds in memory, or once it has
/// finished its latest snapshot.
std::string data_folder(const std::string& folder);

/// Lets a reader see a recording that is still running, or whose recorder was killed, without changing it.
class Unfinished {
public:
    /// `leftovers` lies in `scratch_parent`, or by default with the temporary files.
    explicit Unfinished(const std::string& folder, const std::string& scratch_parent = "");
    Unfinished(const Unfinished&) = delete;
    Unfinished& operator=(const Unfinished&) = delete;
    ~Unfinished();

    /// How much of `events/TRACE/NAME` is whole, and not in `leftovers` too.
    std::uint64_t valid_size(const std::string& trace, const std::string& name) const;
    /// A temporary folder of CTF traces with what only the pool held; empty if there is none.
    const std::string& leftovers() const { return leftovers_; }
    /// For the reader to pass on; empty if all is well.
    const std::string& note() const { return note_; }
    /// Why the pool's events could not be had; empty if they could.
    const std::string& problem() const { return problem_; }

private:
    void read_pool(const std::string& folder, const std::string& scratch_parent);

    std::uint64_t trace_ = UINT64_MAX;
    std::map<std::string, std::uint64_t> sizes_;
    std::string scratch_;
    std::string leftovers_;
    std::string note_;
    std::string problem_;
};

}  // namespace braid::recording
