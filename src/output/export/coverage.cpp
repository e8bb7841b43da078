#include "output/export/coverage.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "symbols/function_copies.hpp"
#include "symbols/line_table.hpp"

namespace braid::output {
namespace {

using symbols::FunctionCopy;
using Row = symbols::LineTable::Row;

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

/// The coverage of one binary.
class BinaryCoverage {
public:
    explicit BinaryCoverage(const execution::Profile::File& file)
        : module_(*file.module),
          table_(*module_.binary()->debug_file()),
          copies_(symbols::find_function_copies(*module_.binary()->debug_file())),
          executions_(file.runs.ranges()) {
        name_copies();
        count_calls();
        add_undescribed();
        find_owners();
        find_joins();
        count_by_symbols();
        count_by_copies();
    }

    bool has_lines() const { return !table_.rows().empty(); }

    void add_to(Coverage& coverage) {
        for (auto& [path, source] : sources_) {
            SourceCoverage& sum = coverage[path];
            // As in gcov, a function's first line counts its calls. Those of a template's instances add up.
            std::map<unsigned, std::uint64_t> calls;
            for (const auto& [function, count] : source.functions) {
                sum.functions[function] += count;
                raise(source.lines[function.first], calls[function.first] += count);
            }
            for (const auto& [line, count] : source.lines) {
                sum.lines[line] += count;
            }
        }
    }

private:
    static void raise(std::uint64_t& count, std::uint64_t least) { count = std::max(count, least); }

    std::uint64_t& calls_of(const FunctionCopy& copy) {
        return sources_[copy.path].functions[{copy.line, copy.name}];
    }

    /// A function without a linkage name takes that of its symbol, without the suffix of a clone.
    void name_copies() {
        std::map<const void*, std::string_view> symbols;
        for (FunctionCopy& copy : copies_) {
            if (copy.is_inlined) continue;
            const std::string_view symbol = module_.function_at(copy.entry).linker_name;
            copy.is_later_part = symbol.find(".part.") != symbol.npos;
            // A linker may have folded it into another.
            if (!copy.has_linkage_name && symbol.find(copy.name) != symbol.npos)
                symbols.emplace(copy.origin, symbol.substr(0, symbol.find('.')));
        }
        for (FunctionCopy& copy : copies_) {
            const auto symbol = symbols.find(copy.origin);
            if (symbol != symbols.end()) copy.name = symbol->second;
        }
    }

    void count_calls() {
        // Each unit that had a copy describes the one that the linker kept.
        std::set<std::pair<std::uint64_t, std::string_view>> counted;
        for (const FunctionCopy& copy : copies_) {
            const bool is_call = !copy.is_later_part && counted.emplace(copy.entry, copy.name).second;
            calls_of(copy) += is_call ? executions_.most(copy.entry, copy.entry) : 0;
            if (!copy.is_inlined) described_.insert(copy.entry);
        }
    }

    /// Assembly language and split DWARF have lines, but describe no functions.
    void add_undescribed() {
        for (const Row& row : table_.rows()) {
            const execution::Function& function = module_.function_at(row.start);
            if (row.start != function.start || function.home != &function || function.linker_name.empty() ||
                !described_.insert(row.start).second)
                continue;
            copies_.push_back({.name = std::string(function.linker_name),
                               .path = *row.path,
                               .line = row.line,
                               .entry = row.start,
                               .ranges = {{function.start, function.end}}});
            calls_of(copies_.back()) += executions_.most(row.start, row.start);
        }
    }

    /// A function's lines are taken to end where those of the next begin, as lcov takes them.
    void find_owners() {
        const std::vector<Row>& rows = table_.rows();
        owners_.resize(rows.size());
        for (const FunctionCopy& copy : copies_) {
            const auto& functions = sources_[copy.path].functions;
            const auto next = functions.lower_bound({copy.line + 1, ""});
            const unsigned limit = next == functions.end() ? UINT32_MAX : next->first.first;
            const auto claim = [&](std::uint64_t start, std::uint64_t end) {
                for (auto row = std::ranges::lower_bound(rows, start, {}, &Row::start);
                     row != rows.end() && row->start < end; ++row) {
                    if (row->is_statement && row->line >= copy.line && row->line < limit &&
                        *row->path == copy.path)
                        owners_[row - rows.begin()] = &copy;
                }
            };
            // GCC may mark its first statements at an instruction that is the caller's.
            claim(copy.entry, copy.entry + 1);
            for (const auto& [start, end] : copy.ranges) {
                claim(start, end);
            }
        }
    }

    /// Without optimisation, GCC may give an inlined copy's closing brace the instruction at which the paths
    /// through it and around it join. So a copy of which only the last line ran, and not the entry, did not
    /// run.
    void find_joins() {
        struct Lines {
            unsigned first_run = UINT32_MAX;
            unsigned last = 0;
        };
        std::map<const FunctionCopy*, Lines> unentered;
        for (std::size_t index = 0; index < owners_.size(); ++index) {
            const FunctionCopy* copy = owners_[index];
            if (!copy || !copy->is_inlined || executions_.most(copy->entry, copy->entry) != 0) continue;
            Lines& lines = unentered[copy];
            const unsigned line = table_.rows()[index].line;
            lines.last = std::max(lines.last, line);
            if (count_of(index) != 0) lines.first_run = std::min(lines.first_run, line);
        }
        for (const auto& [copy, lines] : unentered) {
            if (lines.first_run == lines.last) passed_by_.insert(copy);
        }
    }

    std::uint64_t count_of(std::size_t row_index) const {
        const Row& row = table_.rows()[row_index];
        return passed_by_.contains(owners_[row_index]) ? 0 : executions_.most(row.start, row.end);
    }

    /// A line ran as often as its busiest instruction, summed over the symbols that have some of it.
    void count_by_symbols() {
        std::map<std::tuple<const std::string*, unsigned, const execution::Function*>, std::uint64_t> parts;
        for (std::size_t index = 0; index < owners_.size(); ++index) {
            const Row& row = table_.rows()[index];
            // The optimiser moves other instructions about, and they may run when their line would not.
            if (row.is_statement)
                raise(parts[{row.path, row.line, module_.function_at(row.start).home}], count_of(index));
        }
        for (const auto& [part, count] : parts) {
            sources_[*std::get<0>(part)].lines[std::get<1>(part)] += count;
        }
    }

    /// One symbol may have several inlined copies of a line, whose counts add up.
    void count_by_copies() {
        std::map<std::pair<const FunctionCopy*, unsigned>, std::uint64_t> parts;
        for (std::size_t index = 0; index < owners_.size(); ++index) {
            if (owners_[index]) raise(parts[{owners_[index], table_.rows()[index].line}], count_of(index));
        }
        std::map<std::pair<std::string_view, unsigned>, std::uint64_t> sums;
        for (const auto& [part, count] : parts) {
            const auto [copy, line] = part;
            raise(sources_[copy->path].lines[line], sums[{copy->path, line}] += count);
            // It was called before the trace began, or the optimiser led around its entry.
            if (count != 0) raise(calls_of(*copy), 1);
        }
    }

    execution::Module& module_;
    symbols::LineTable table_;
    std::vector<FunctionCopy> copies_;
    Executions executions_;
    /// The entries of the copies that are not inlined.
    std::set<std::uint64_t> described_;
    /// For each row, the innermost copy that has it among its own lines; null if there is none.
    std::vector<const FunctionCopy*> owners_;
    std::set<const FunctionCopy*> passed_by_;
    Coverage sources_;
};

}  // namespace

bool add_coverage(const execution::Profile::File& file, Coverage& coverage) {
    BinaryCoverage binary(file);
    binary.add_to(coverage);
    return binary.has_lines();
}

}  // namespace braid::output
