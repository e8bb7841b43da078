#include "record/rule_log.hpp"

#include <unistd.h>

#include <cstdio>
#include <ctime>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/terminal.hpp"
#include "clock/clock.hpp"

namespace braid::record {
namespace {

/// Snapshots and readers rely on the bytes of an open file never changing, so a new file is renamed over the
/// old one. Returns what went wrong, or nothing.
std::string replace_rule_log(const std::string& folder, const std::string& text) {
    const std::string temporary = folder + "/" + RuleLog::temporary_name;
    const std::string path = folder + "/" + RuleLog::file_name;
    try {
        write_private_file(temporary, text);
        if (std::rename(temporary.c_str(), path.c_str()) != 0) throw_errno("cannot write " + path);
        return "";
    } catch (const Error& error) {
        unlink(temporary.c_str());
        return error.what();
    }
}

}  // namespace

void RuleLog::note_change(const std::string& folder, bool enable, std::span<const std::string> globs,
                          const std::function<void()>& apply) {
    const std::size_t earlier_size = text_.size();
    const std::uint64_t begin = clock::system_time(CLOCK_MONOTONIC_RAW);
    const auto write_lines = [&](std::uint64_t end) {
        const std::string start =
            std::to_string(begin) + "\t" + std::to_string(end) + (enable ? "\tenable\t" : "\tdisable\t");
        text_.resize(earlier_size);
        for (const std::string& glob : globs) {
            text_.append(start).append(glob).push_back('\n');
        }
        return replace_rule_log(folder, text_);
    };
    write_lines(begin);
    apply();
    const std::string problem = write_lines(clock::system_time(CLOCK_MONOTONIC_RAW));
    if (!problem.empty())
        print_warning(problem + "; readers may not know when these events were switched on or off");
}

}  // namespace braid::record
