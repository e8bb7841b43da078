#pragma once

#include <deque>
#include <map>

#include "analysis/report/statistics.hpp"
#include "query/selection.hpp"

namespace braid::output {

/// What a report says only of a microcontroller's trace.
class FirmwareFindings {
public:
    struct Watchpoint {
        std::string_view name;
        std::uint32_t thread = 0;
        std::uint64_t count = 0;
        std::uint64_t min = UINT64_MAX;
        std::uint64_t max = 0;
        std::uint64_t last = 0;
    };

    struct Line {
        timeline::Time time = 0;
        std::uint32_t thread = 0;
        std::uint64_t port = 0;
        std::string text;
    };

    /// It keeps the last `most_lines`.
    FirmwareFindings(const timeline::Catalog& catalog, std::size_t most_lines);

    void see(const query::Batch& batch);
    /// Once `statistics` is finished.
    void find_longest_exception(const analysis::Statistics& statistics);

    std::vector<Watchpoint> watchpoints;
    std::deque<Line> last_lines;
    std::uint64_t line_count = 0;
    std::optional<analysis::Instance> longest_exception;

private:
    enum class Use : std::uint8_t { none, watchpoint, line };

    void add_reading(const timeline::Event& event);
    void add_line(const timeline::Event& event);

    std::size_t most_lines_;
    /// By class index; empty if there is no use for any.
    std::vector<Use> uses_;
    std::set<std::string_view> exception_names_;
};

}  // namespace braid::output
