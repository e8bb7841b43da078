#include "base/error.hpp"
#include "cli/commands.hpp"

namespace braid::cli {

Action define_record(CLI::App& /*parser*/) {
    return []() -> int { throw Error("'record' is not built yet"); };
}

}  // namespace braid::cli
