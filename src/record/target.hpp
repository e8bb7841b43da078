#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace braid::record {

/// The processes that are being recorded.
class Target {
public:
    virtual ~Target() = default;

    /// The one from which they all descend, or 0.
    virtual pid_t root() const = 0;
    /// Those that exist now.
    virtual std::vector<pid_t> processes() const = 0;
    /// Lets them start writing.
    virtual void start() = 0;
    /// Takes note of signals and exits. Returns false once the recording should end.
    virtual bool poll() = 0;
    /// Whether something ended in a way that a flight recorder should keep.
    virtual bool ended_badly() const = 0;
    /// Returns the exit status, waiting for it if need be.
    virtual int finish() = 0;
};

/// Makes every process that uses `pool_path` look again at its events, and then use `new_path`. Returns a
/// message for each process that could not be reached.
std::vector<std::string> redirect_processes(const Target& target, const std::string& pool_path,
                                            const std::string& new_path);

}  // namespace braid::record
