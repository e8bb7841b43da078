#pragma once

#include <functional>
#include <span>
#include <string>

namespace braid::record {

/// Writes `rule-changes.tsv`, which tells readers when events were switched on and off.
class RuleLog {
public:
    static constexpr const char* file_name = "rule-changes.tsv";
    /// A killed recorder may leave this behind. It is hidden, so snapshots and readers pass over it.
    static constexpr const char* temporary_name = ".rule-changes.tsv";

    /// Calls `apply`, and adds a line for each glob with the times around that call. The lines are first
    /// written with their end equal to their beginning, so they exist even if the recorder is killed or
    /// `apply` throws. If the disk refuses them, it warns, and writes them along with the next change.
    void note_change(const std::string& folder, bool enable, std::span<const std::string> globs,
                     const std::function<void()>& apply);

private:
    std::string text_;
};

}  // namespace braid::record
