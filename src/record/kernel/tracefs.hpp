#pragma once

#include <string>
#include <vector>

#include "base/descriptor.hpp"

namespace braid::record {

struct Tracepoint {
    /// `sched:sched_switch`
    std::string name;
    /// The kernel's description of its fields.
    std::string format;
    std::uint64_t id = 0;

    /// Its fields, without those that all tracepoints have.
    struct Field {
        std::string name;
        std::string type;
        /// In bytes.
        std::size_t offset = 0;
        std::size_t size = 0;
    };
    std::vector<Field> fields() const;
};

/// A glob without a colon leaves out the system.
bool name_matches(const std::string& glob, const std::string& name);

/// The kernel's catalogue of tracepoints. It is only read.
class Tracefs {
public:
    /// If it is not mounted and we are root, it is mounted where no one else sees it. Throws an Error that
    /// names the fix.
    Tracefs();

    /// Of a file in its top folder.
    std::string path_of(const std::string& name) const { return events_ + "/../" + name; }

    std::vector<std::string> names() const;
    Tracepoint load(const std::string& name) const;
    /// The formats as perf embeds them in its files.
    std::string tracing_data(const std::vector<Tracepoint>& tracepoints) const;

private:
    std::string read(const std::string& name) const;

    std::string events_;
    Descriptor private_mount_;
};

}  // namespace braid::record
