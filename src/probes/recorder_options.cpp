#include "probes/recorder_options.hpp"

#include "probes/live_unwinder.hpp"
#include "probes/name_finder.hpp"
#include "probes/probe_recorder.hpp"
#include "symbols/find_function.hpp"

namespace braid::probes {

record::Options recorder_options() {
    record::Options options;
    options.find_function = symbols::find_function;
    options.make_unwinder = make_live_unwinder;
    options.make_probes = make_probes;
    options.make_name_finder = make_name_finder;
    return options;
}

}  // namespace braid::probes
