#include "record/doctor.hpp"

#include "base/output.hpp"
#include "cli/commands.hpp"

namespace braid::cli {

Action define_doctor(CLI::App& /*parser*/) {
    return [] {
        write_standard_output(record::examine_machine());
        return 0;
    };
}

}  // namespace braid::cli
