#include "probes/recorder_options.hpp"

#include "symbols/find_function.hpp"

namespace braid::probes {

record::Options recorder_options() {
    record::Options options;
    options.find_function = symbols::find_function;
    return options;
}

}  // namespace braid::probes
