#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace braid::fuzz {

using Seeds = std::vector<std::string>;

/// One parser under test. Defining one at namespace scope gives it to libFuzzer and to the property test.
class Target {
public:
    /// `run` may refuse its input by throwing braid::Error, but must accept every seed. Any other exception
    /// is a finding.
    Target(const char* name, void (*run)(Bytes input), Seeds (*seeds)()) noexcept;

    static std::vector<const Target*>& all();

    /// False if the input was refused.
    bool accepts(Bytes input) const;

    const char* name;
    void (*run)(Bytes input);
    Seeds (*seeds)();
};

/// Reports a finding unless `holds`. No handler in the parser can catch it.
void require(bool holds, const char* property);

/// A folder of this process, for parsers that take a path. It is removed at exit.
const std::string& scratch_folder();

/// Replaces the file `name` in the scratch folder, and returns its path.
std::string scratch_file(const std::string& name, Bytes content);

}  // namespace braid::fuzz
