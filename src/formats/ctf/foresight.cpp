#include "formats/ctf/foresight.hpp"

#include <algorithm>

namespace braid::ctf {

ExpectedNames Foresight::expect(timeline::Event origin) const {
    const auto process = processes_.find(origin.pid);
    return {namer_.find_thread(origin) ? origin.thread_name : nullptr,
            process == processes_.end() ? nullptr : process->second.functions};
}

bool Foresight::confirm(const ExpectedNames& names, timeline::Event origin) {
    if (!namer_.find_thread(origin)) return !names.thread && !names.functions;
    if (names.thread && names.thread != origin.thread_name) return false;
    if (!names.functions) return true;
    Process& process = processes_[origin.pid];
    const bool is_latest = process.functions == names.functions;
    if (is_latest && process.generation == namer_.generation()) return true;
    const bool is_right = std::ranges::all_of(*names.functions, [&](const auto& function) {
        return namer_.name_function(origin, function.first) == function.second;
    });
    if (is_latest) process = {is_right ? names.functions : nullptr, namer_.generation()};
    return is_right;
}

void Foresight::learn(std::span<const std::uint64_t> addresses, const timeline::Event& origin) {
    constexpr std::size_t most_processes = 256;
    timeline::Event event = origin;
    if (addresses.empty() || !namer_.find_thread(event)) return;
    if (processes_.size() >= most_processes) processes_.clear();
    Process& process = processes_[origin.pid];
    // Other threads may be reading the earlier table.
    auto functions = process.functions ? std::make_shared<ExpectedNames::Functions>(*process.functions)
                                       : std::make_shared<ExpectedNames::Functions>();
    for (const std::uint64_t address : addresses) {
        (*functions)[address] = namer_.name_function(event, address);
    }
    if (!process.functions || functions->size() != process.functions->size())
        process = {std::move(functions)};
}

}  // namespace braid::ctf
