#include "base/error.hpp"
#include "cli/commands.hpp"

namespace braid::cli {

Action define_info(CLI::App& /*parser*/) {
    return []() -> int { throw Error("'info' is not built yet"); };
}

}  // namespace braid::cli
