#include "base/error.hpp"
#include "cli/commands.hpp"

namespace braid::cli {

Action define_list(CLI::App& /*parser*/) {
    return []() -> int { throw Error("'list' is not built yet"); };
}

}  // namespace braid::cli
