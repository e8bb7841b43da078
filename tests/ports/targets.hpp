#pragma once

#include <cstdlib>
#include <ostream>

#include "support/recording.hpp"

namespace braid::test {

/// A cross build, and how to run what it made.
struct Target {
    std::string name;
    /// Empty if its programs run on this machine.
    std::string emulator;
    /// What `braid info` must show under that emulator.
    std::string clock;

    /// `./dev test --targets` builds them, and names them in BRAID_TARGETS.
    bool is_built() const {
        const char* built = std::getenv("BRAID_TARGETS");
        return built && (" " + std::string(built) + " ").find(" " + name + " ") != std::string::npos;
    }

    std::string path(const std::string& file) const { return build_path("../" + name + "/" + file); }

    Command command(const std::string& file) const {
        return emulator.empty() ? Command{path(file)} : Command{emulator, path(file)};
    }

    /// Records with the target's own recorder. The musl build has none, and uses this machine's.
    Outcome record(const Recording& recording, const Command& options, const Command& recorded) const {
        const Command recorder =
            name == "musl" ? Command{build_path("bin/braid-record")} : command("bin/braid-record");
        return run(recorder + Command{"-o", recording.trace} + options + Command{"--"} + recorded);
    }
};

inline void PrintTo(const Target& target, std::ostream* out) {
    *out << target.name;
}

}  // namespace braid::test

#define SKIP_WITHOUT_TARGET(target) \
    if (!(target).is_built()) GTEST_SKIP() << "run ./dev test --targets " << (target).name
