#include <fmt/core.h>

#include "base/escape.hpp"
#include "base/terminal.hpp"
#include "output/export/profiles.hpp"

namespace braid::output {

void write_autofdo(ProfiledFiles files, PendingOutput& output) {
    if (files.size() > 1) {
        print_warning(
            fmt::format("{} files ran, and AutoFDO reads only the first, {}; choose another with --binary",
                        files.size(), files.front()->module->path()));
    }
    for (const execution::Profile::File* file : files) {
        std::string text;
        const auto add_section = [&](const execution::PairCounts& counts, const char* link) {
            text += fmt::format("{}\n", counts.size());
            for (const auto& [pair, count] : counts) {
                text += fmt::format("{:x}{}{:x}:{}\n", pair.first, link, pair.second, count);
            }
        };
        add_section(file->runs.ranges(), "-");
        // Single addresses are what sampling gives.
        text += "0\n";
        add_section(file->runs.branches(), "->");
        if (const std::string id = file->module->file()->build_id(); !id.empty())
            text += "// build_id: 0x" + id + "\n";
        output.write(text + "// " + terminal_text(file->module->path()) + "\n\n");
    }
}

}  // namespace braid::output
