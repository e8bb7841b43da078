#include "record/kernel/selection.hpp"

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

bool is_chosen(const std::vector<std::string>& globs, const std::string& name) {
    return std::ranges::any_of(globs, [&](const std::string& glob) { return name_matches(glob, name); });
}

/// Replaces many `syscalls:sys_DIRECTION_*` in `chosen` by one raw tracepoint. Calls that are newer than the
/// headers braid was built with have no known number, and stay as they are.
void serve_from_raw(const Tracefs& tracefs, const std::vector<std::string>& globs,
                    const std::string& direction, std::set<std::string>& chosen, Selection& selection) {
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
    const bool keeps_raw = chosen.erase(raw) != 0;
    RawSystemCalls& calls = entry.calls.emplace(entry.tracepoint, keeps_raw);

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
        calls.add(name, number, false);
        chosen.erase(name);
    }
    for (const auto& [call, number] : kernel_abi::system_calls_of_32_bits()) {
        const std::string name = prefix + std::string(call);
        if (!is_chosen(globs, name)) continue;
        calls.add(name, number, true);
        selection.system_calls_of_32_bits += "32-bit\t" + name + "\t" + std::to_string(number) + "\n";
    }
    if (keeps_raw) selection.system_calls += "keep\t" + raw + "\n";
    // A glob that matches this matches any call, including those of 32-bit programs that no table has.
    if (!keeps_raw && !is_chosen(globs, prefix)) entry.filter = calls.filter();
    selection.entries.push_back(std::move(entry));
}

}  // namespace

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
    serve_from_raw(tracefs, globs, "enter", chosen, selection);
    serve_from_raw(tracefs, globs, "exit", chosen, selection);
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
