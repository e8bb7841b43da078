#include "record/target.hpp"

#include <set>

#include "base/error.hpp"
#include "record/remote.hpp"

namespace braid::record {

std::vector<std::string> redirect_processes(const Target& target, const std::string& pool_path,
                                            const std::string& new_path) {
    std::set<std::string> problems;
    // The second pass catches a child that was forked, or a library that was first used, during the first.
    for (int pass = 0; pass < 2; ++pass) {
        for (const pid_t process : target.processes()) {
            try {
                for (const RemoteTracer& tracer : RemoteTracer::find(process)) {
                    if (tracer.pool_path() == pool_path && !tracer.records_itself())
                        tracer.direct_to(new_path);
                }
            } catch (const Error& error) {
                problems.insert(error.what());
            }
        }
    }
    return {problems.begin(), problems.end()};
}

}  // namespace braid::record
