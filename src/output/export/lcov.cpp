#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/terminal.hpp"
#include "output/export/profiles.hpp"
#include "symbols/line_table.hpp"

namespace braid::output {
namespace {

struct SourceFile {
    std::map<unsigned, std::uint64_t> lines;
    std::map<std::string, std::pair<unsigned, std::uint64_t>> functions;  ///< Line and count, by linker name
};

/// How often each address ran.
class Executions {
public:
    explicit Executions(const execution::PairCounts& ranges) {
        for (const auto& [range, count] : ranges) {
            counts_[range.first] += count;
            counts_[range.second + 1] -= count;
        }
        std::uint64_t sum = 0;
        for (auto& [address, count] : counts_) {
            count = sum += count;
        }
    }

    /// Of the instruction at `start` and those up to `end`.
    std::uint64_t most(std::uint64_t start, std::uint64_t end) const {
        auto next = counts_.upper_bound(start);
        std::uint64_t count = next == counts_.begin() ? 0 : std::prev(next)->second;
        for (; next != counts_.end() && next->first < end; ++next) {
            count = std::max(count, next->second);
        }
        return count;
    }

private:
    std::map<std::uint64_t, std::uint64_t> counts_;  ///< From each address to the next
};

/// A line ran as often as its busiest instruction, summed over the functions that have a copy of it.
bool add_coverage(const execution::Profile::File& file, std::map<std::string, SourceFile>& sources) {
    execution::Module& module = *file.module;
    const symbols::LineTable table(*module.binary()->debug_file());
    const Executions executions(file.runs.ranges());
    std::map<std::tuple<const std::string*, unsigned, const execution::Function*>, std::uint64_t> copies;
    const execution::Function* previous = nullptr;
    for (const symbols::LineTable::Row& row : table.rows()) {
        const execution::Function& function = module.function_at(row.start);
        if (std::exchange(previous, &function) != &function && row.start == function.start &&
            function.home == &function && !function.linker_name.empty()) {
            auto& [line, count] = sources[*row.path].functions[std::string(function.linker_name)];
            line = row.line;
            count += executions.most(row.start, row.start);
        }
        // The optimiser moves other instructions about, and they may run when their line would not.
        if (!row.is_statement) continue;
        std::uint64_t& count = copies[{row.path, row.line, function.home}];
        count = std::max(count, executions.most(row.start, row.end));
    }
    for (const auto& [copy, count] : copies) {
        sources[*std::get<0>(copy)].lines[std::get<1>(copy)] += count;
    }
    return !table.rows().empty();
}

std::string describe(const std::string& path, const SourceFile& source) {
    std::string text = "TN:\nSF:" + terminal_text(path) + "\n";
    std::string counts;
    std::size_t hit = 0;
    for (const auto& [name, function] : source.functions) {
        text += fmt::format("FN:{},{}\n", function.first, terminal_text(name));
        counts += fmt::format("FNDA:{},{}\n", function.second, terminal_text(name));
        hit += function.second != 0;
    }
    text += fmt::format("{}FNF:{}\nFNH:{}\n", counts, source.functions.size(), std::exchange(hit, 0));
    for (const auto& [line, count] : source.lines) {
        text += fmt::format("DA:{},{}\n", line, count);
        hit += count != 0;
    }
    return text + fmt::format("LF:{}\nLH:{}\nend_of_record\n", source.lines.size(), hit);
}

}  // namespace

void write_lcov(ProfiledFiles files, PendingOutput& output) {
    std::map<std::string, SourceFile> sources;
    std::string bare;
    for (const execution::Profile::File* file : files) {
        if (!add_coverage(*file, sources))
            bare.append(bare.empty() ? "" : ", ").append(file->module->short_name());
    }
    if (sources.empty())
        throw Error("no source lines are in " + bare + "; build with -g, and give the unstripped files");
    if (!bare.empty()) print_warning("left out for want of source lines: " + bare);
    for (const auto& [path, source] : sources) {
        output.write(describe(path, source));
    }
}

}  // namespace braid::output
