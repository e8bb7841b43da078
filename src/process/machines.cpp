#include "process/machines.hpp"

namespace braid::process {
namespace {

/// For each source, a text that is equal for those of one machine.
std::vector<std::string> machine_keys(std::span<const Source> sources) {
    std::map<std::string, std::string> boots_by_host;
    for (const Source& source : sources) {
        if (!source.boot_id.empty() && !source.hostname.empty())
            boots_by_host.try_emplace(source.hostname, source.boot_id);
    }
    std::vector<std::string> keys;
    std::string first;
    for (const Source& source : sources) {
        const auto boot = boots_by_host.find(source.hostname);
        keys.push_back(!source.boot_id.empty()       ? "boot " + source.boot_id
                       : boot != boots_by_host.end() ? "boot " + boot->second
                       : !source.hostname.empty()    ? "host " + source.hostname
                                                     : "");
        if (first.empty()) first = keys.back();
    }
    for (std::string& key : keys) {
        if (key.empty()) key = first;
    }
    return keys;
}

}  // namespace

Machines::Machines(std::span<const Source> sources) {
    const std::vector<std::string> keys = machine_keys(sources);
    // What a source leaves unsaid is taken from the others of its machine.
    std::map<std::string, std::string> first_hostnames;
    std::map<std::pair<std::string, std::string>, std::uint64_t> likeliest_inodes;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const Source& source = sources[index];
        if (!source.hostname.empty()) first_hostnames.try_emplace(keys[index], source.hostname);
        if (!source.pid_namespace) continue;
        auto& inode =
            likeliest_inodes.try_emplace({keys[index], source.hostname}, *source.pid_namespace).first->second;
        if (source.pid_namespace == initial_pid_namespace) inode = initial_pid_namespace;
    }

    std::map<std::string, const timeline::Machine*> machines;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const Source& source = sources[index];
        const timeline::Machine*& machine = machines[keys[index]];
        if (!machine) {
            machine =
                &machines_.emplace_back(timeline::Machine{static_cast<std::uint32_t>(machines_.size()),
                                                          static_cast<std::uint32_t>(namespaces_.size())});
        }
        const std::string& hostname =
            source.hostname.empty() ? first_hostnames[keys[index]] : source.hostname;
        std::optional<std::uint64_t> inode = source.pid_namespace;
        const auto likeliest = likeliest_inodes.find({keys[index], hostname});
        if (!inode && likeliest != likeliest_inodes.end()) inode = likeliest->second;
        of_sources_.push_back(&find(*machine, hostname, inode));
    }
}

const timeline::PidNamespace& Machines::find(const timeline::Machine& machine, const std::string& hostname,
                                             std::optional<std::uint64_t> inode) {
    // The kernel gives a dead namespace's inode to the next, so only the initial one is known by that alone.
    const timeline::PidNamespace*& found =
        by_key_[{machine.index, inode == initial_pid_namespace ? "" : hostname, inode}];
    if (found) return *found;
    const unsigned count = ++label_counts_[hostname];
    const std::string number = count == 1 ? "" : (hostname.empty() ? "#" : " #") + std::to_string(count);
    found = &namespaces_.emplace_back(
        timeline::PidNamespace{static_cast<std::uint32_t>(namespaces_.size()), &machine, hostname + number});
    return *found;
}

}  // namespace braid::process
