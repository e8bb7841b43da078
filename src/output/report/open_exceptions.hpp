#pragma once

#include <map>

#include "query/selection.hpp"

namespace braid::output {

/// The handlers that each Cortex-M has entered and not yet left, which after a crash say where it is.
class OpenExceptions {
public:
    struct Exception {
        std::string_view name;
        timeline::Time begin = 0;
    };

    /// It has its own copy of the thread, which may have no event in the report's range.
    struct Core {
        std::int32_t tid = timeline::no_id;
        std::string name;
        /// The outermost first.
        std::vector<Exception> open;
    };

    explicit OpenExceptions(const timeline::Catalog& catalog);

    bool can_occur() const { return !begins_.empty(); }
    void see(const query::Batch& batch);
    /// Those that are in a handler.
    std::vector<Core> cores() const;

private:
    /// By class index; empty if no class does.
    std::vector<bool> begins_;
    /// By source and thread ID.
    std::map<std::pair<std::uint32_t, std::int32_t>, Core> cores_;
};

}  // namespace braid::output
