#include "base/error.hpp"
#include "cli/commands.hpp"

namespace braid::cli {

Action define_print(CLI::App& /*parser*/) {
    return []() -> int { throw Error("'print' is not built yet"); };
}

}  // namespace braid::cli
