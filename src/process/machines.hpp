#pragma once

#include <deque>
#include <map>
#include <span>

#include "process/source.hpp"
#include "timeline/thread.hpp"

namespace braid::process {

/// Works out which sources share a machine, and which share a PID namespace.
///
/// A boot ID is a machine. A source without one belongs to the first that has its host name, and one without
/// either to the first of all. Within a machine, a host name of its own marks a container.
class Machines {
public:
    explicit Machines(std::span<const Source> sources);
    Machines(const Machines&) = delete;
    Machines& operator=(const Machines&) = delete;

    std::size_t size() const { return machines_.size(); }
    /// By index. An event that names a namespace of its own can add one.
    const std::deque<timeline::PidNamespace>& namespaces() const { return namespaces_; }
    const timeline::PidNamespace& of_source(std::size_t source) const { return *of_sources_[source]; }

    const timeline::PidNamespace& find(const timeline::Machine& machine, const std::string& hostname,
                                       std::optional<std::uint64_t> inode);

private:
    using NamespaceKey = std::tuple<std::uint32_t, std::string, std::optional<std::uint64_t>>;

    std::deque<timeline::Machine> machines_;
    std::deque<timeline::PidNamespace> namespaces_;
    std::vector<const timeline::PidNamespace*> of_sources_;
    std::map<NamespaceKey, const timeline::PidNamespace*> by_key_;
    std::map<std::string, unsigned> label_counts_;
};

}  // namespace braid::process
