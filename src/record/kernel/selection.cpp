#include "record/kernel/selection.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/error.hpp"
#include "kernel_abi/system_calls.hpp"

namespace braid::record {
namespace {

/// Each tracepoint costs a descriptor per processor, and tens of milliseconds to close.
constexpr std::size_t most_separate_system_calls = 16;

/// `(id >= 3 && id <= 7) || ...`
std::string filter_for(const std::set<long>& numbers) {
    std::string filter;
    for (auto first = numbers.begin(); first != numbers.end();) {
        auto last = first;
        while (numbers.contains(*last + 1)) {
            ++last;
        }
        filter += (filter.empty() ? "(id>=" : "||(id>=") + std::to_string(*first) +
                  "&&id<=" + std::to_string(*last) + ")";
        first = ++last;
    }
    return filter;
}

/// Replaces many `syscalls:sys_DIRECTION_*` in `chosen` by one raw tracepoint. Calls that are newer than the
/// headers braid was built with have no known number, and stay as they are.
void serve_from_raw(const Tracefs& tracefs, const std::string& direction, std::set<std::string>& chosen,
                    Selection& selection) {
    const std::string prefix = "syscalls:sys_" + direction + "_";
    const std::string raw = "raw_syscalls:sys_" + direction;
    std::map<long, std::string> served;
    for (const std::string& name : chosen) {
        const auto number = name.starts_with(prefix)
                                ? kernel_abi::system_call_number(name.substr(prefix.size()))
                                : std::nullopt;
        if (number) served.emplace(*number, name);
    }
    if (served.size() <= most_separate_system_calls) return;

    Selection::Entry entry{tracefs.load(raw)};
    std::set<long> numbers;
    for (const auto& [number, name] : served) {
        std::string arguments;
        for (const Tracepoint::Field& field : tracefs.load(name).fields()) {
            if (!field.name.starts_with("__"))
                arguments.append(arguments.empty() ? "" : ",").append(field.name);
        }
        selection.system_calls.append(name)
            .append("\t" + std::to_string(number) + "\t")
            .append(arguments)
            .append("\n");
        numbers.insert(number);
        entry.serves.push_back(name);
        chosen.erase(name);
    }
    if (chosen.erase(raw)) {
        selection.system_calls += "keep\t" + raw + "\n";
    } else {
        entry.filter = filter_for(numbers);
    }
    selection.entries.push_back(std::move(entry));
}

}  // namespace

bool name_matches(const std::string& glob, const std::string& name) {
    const bool has_system = glob.find(':') != std::string::npos;
    return fnmatch(glob.c_str(), name.c_str() + (has_system ? 0 : name.find(':') + 1), 0) == 0;
}

Selection select_tracepoints(const std::vector<std::string>& globs) {
    const Tracefs tracefs;
    const std::vector<std::string> names = tracefs.names();
    std::set<std::string> chosen;
    for (const std::string& glob : globs) {
        const auto matches = [&](const std::string& name) { return name_matches(glob, name); };
        if (std::ranges::none_of(names, matches)) {
            throw UsageError("-k '" + glob + "' matches no kernel event; 'braid list --kernel' shows them");
        }
        std::ranges::copy_if(names, std::inserter(chosen, chosen.end()), matches);
    }

    Selection selection;
    serve_from_raw(tracefs, "enter", chosen, selection);
    serve_from_raw(tracefs, "exit", chosen, selection);
    for (const std::string& name : chosen) {
        selection.entries.push_back({tracefs.load(name)});
    }
    std::vector<Tracepoint> tracepoints;
    tracepoints.reserve(selection.entries.size());
    for (const Selection::Entry& entry : selection.entries) {
        tracepoints.push_back(entry.tracepoint);
    }
    selection.tracing_data = tracefs.tracing_data(tracepoints);
    return selection;
}

}  // namespace braid::record
