#include "base/error.hpp"
#include "cli/commands.hpp"

namespace braid::cli {

Action define_decode(CLI::App& /*parser*/) {
    return []() -> int { throw Error("'decode' is not built yet"); };
}

}  // namespace braid::cli
