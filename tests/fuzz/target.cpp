#include "fuzz/target.hpp"

#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"
#include "support/files.hpp"

namespace braid::fuzz {

Target::Target(const char* its_name, void (*its_run)(Bytes), Seeds (*its_seeds)()) noexcept
    : name(its_name), run(its_run), seeds(its_seeds) {
    all().push_back(this);
}

std::vector<const Target*>& Target::all() {
    static std::vector<const Target*> targets;
    return targets;
}

bool Target::accepts(Bytes input) const {
    try {
        run(input);
        return true;
    } catch (const Error&) {
        return false;
    }
}

void require(bool holds, const char* property) {
    if (holds) return;
    std::fprintf(stderr, "this does not hold: %s\n", property);
    std::abort();
}

const std::string& scratch_folder() {
    static const test::TemporaryFolder folder;
    return folder.path();
}

std::string scratch_file(const std::string& name, Bytes content) {
    std::string path = scratch_folder() + "/" + name;
    // ext4 flushes a file that is truncated and written again.
    std::remove(path.c_str());
    test::write_file(path, as_text(content));
    return path;
}

}  // namespace braid::fuzz
