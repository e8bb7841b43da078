#pragma once

#include <cstdint>

#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::test {

/// One boot of tools/guest, with `braid-record` and programs/busy.c on its path.
class Guest : TemporaryFolder {
public:
    /// Throws Error.
    Guest();

    /// Cross-compiles a source of the project's into the guest's /job. Throws Error.
    void add_program(const std::string& name, const std::string& source, const Command& options) const;
    /// Runs a shell script in /out, and returns its output. `record NAME ARGUMENT...` there records to the
    /// folder NAME, with the messages in NAME.log. Throws Error if a command fails, or the hardware or the
    /// kernel objects.
    std::string run_script(const std::string& script, const Command& options = {}) const;

    /// What the guest has at /job/NAME and at /out/NAME.
    std::string job(const std::string& name) const { return *this / "job/" + name; }
    std::string out(const std::string& name) const { return job("out/" + name); }
    /// Its files, for decoding.
    std::string sysroot() const { return *this / "root"; }
    /// `START+SIZE` of a function of `busy`, since braid-record reads no symbols.
    std::string range_of(const std::string& function) const;

    /// Runs a command of braid's on a trace in /out.
    Outcome read(const std::string& trace, Command command) const;
    /// How often `function` was called. Throws Error for any warning, unless the trace `may_have_gaps`.
    std::uint64_t calls(const std::string& trace, const std::string& function,
                        bool may_have_gaps = false) const;
};

}  // namespace braid::test
