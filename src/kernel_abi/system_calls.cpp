#include "kernel_abi/system_calls.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace braid::kernel_abi {
namespace {

constexpr SystemCall system_call_numbers[] = {
#include "system_calls.inc"
};

/// The first entry only keeps the array from being empty.
constexpr SystemCall numbers_of_32_bits[] = {
    {},
#include "system_calls_32.inc"
};

}  // namespace

std::span<const SystemCall> system_calls_of_32_bits() {
    return std::span<const SystemCall>(numbers_of_32_bits).subspan(1);
}

std::span<const SystemCall> native_system_calls() {
    return system_call_numbers;
}

std::optional<long> system_call_number(std::string_view function, std::span<const SystemCall> table) {
    // Where an older call has a function's name, the function serves a call with another.
    static const std::map<std::string_view, std::string_view> renamed = {
        {"newstat", "stat"},   {"newlstat", "lstat"},    {"newfstat", "fstat"},
        {"newuname", "uname"}, {"stat", "oldstat"},      {"lstat", "oldlstat"},
        {"fstat", "oldfstat"}, {"uname", "olduname"},    {"olduname", "oldolduname"},
        {"umount", "umount2"}, {"oldumount", "umount"},  {"sysctl", "_sysctl"},
        {"llseek", "_llseek"}, {"select", "_newselect"}, {"getrlimit", "ugetrlimit"}};
    static const std::map<std::string_view, std::string_view> stand_ins = {
        {"sendfile64", "sendfile"},
        {"fadvise64_64", "fadvise64"},
        {"sync_file_range2", "arm_sync_file_range"}};
    const std::string name(function);
    std::vector<std::string> calls;
    if (const auto other = renamed.find(name); other != renamed.end()) calls.emplace_back(other->second);
    // On 32-bit machines, the plain function is the one with the wider time or user ID.
    calls.insert(calls.end(), {name + "_time64", name + "32"});
    if (name.starts_with("clock_") || name.starts_with("timer")) calls.push_back(name + "64");
    calls.push_back(name);
    if (const auto other = stand_ins.find(name); other != stand_ins.end()) calls.emplace_back(other->second);
    for (const std::string_view suffix : {"_time32", "32", "16"}) {
        if (name.ends_with(suffix)) calls.push_back(name.substr(0, name.size() - suffix.size()));
    }
    for (const std::string_view prefix : {"old_", "ppc_", "ppc32_"}) {
        if (name.starts_with(prefix)) calls.push_back(name.substr(prefix.size()));
    }
    for (const std::string& call : calls) {
        if (const auto found = std::ranges::find(table, call, &SystemCall::name); found != table.end())
            return found->number;
    }
    return std::nullopt;
}

}  // namespace braid::kernel_abi
