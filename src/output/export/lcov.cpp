#include <fmt/core.h>

#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/terminal.hpp"
#include "output/export/coverage.hpp"
#include "output/export/profiles.hpp"

namespace braid::output {
namespace {

std::string describe(const std::string& path, const SourceCoverage& source) {
    std::string text = "TN:\nSF:" + terminal_text(path) + "\n";
    std::string counts;
    std::size_t hit = 0;
    std::set<std::string_view> names;
    for (const auto& [function, count] : source.functions) {
        const auto& [line, plain_name] = function;
        // lcov knows a function by its name, which overloads without a linkage name share.
        const std::string name =
            terminal_text(plain_name) + (names.insert(plain_name).second ? "" : fmt::format("@{}", line));
        text += fmt::format("FN:{},{}\n", line, name);
        counts += fmt::format("FNDA:{},{}\n", count, name);
        hit += count != 0;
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
    Coverage sources;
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
