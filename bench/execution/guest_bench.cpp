#include <sstream>

#include "guest/guest.hpp"
#include "support/comparison.hpp"

namespace braid::bench {
namespace {

/// The program's own time, in a guest whose processors take turns on one thread.
Measurement measure_holds(const std::string& command) {
    const test::Guest guest;
    std::istringstream times(guest.run_script("timed='time -f %e -o /out/time " + command + R"('
record whole -- $timed; cat time
record dropping --drop -- $timed; cat time
)"));
    Measurement measured;
    times >> measured.ours >> measured.peer;
    measured.valid = guest.calls("whole", "leaf", true) == 8'000'000;
    measured.note =
        "--drop kept " + std::to_string(guest.calls("dropping", "leaf", true) / 80'000) + "% of the calls";
    return measured;
}

const Row guest_rows[] = {
    Row({"capture/a whole trace of one thread, emulated", "s", "--drop", Goal::report, 0, 3,
         [] { return measure_holds("busy calls 8000000"); }}),
    Row({"capture/a whole trace of four threads, emulated", "s", "--drop", Goal::report, 0, 3,
         [] { return measure_holds("busy threads 2000000"); }}),
};

}  // namespace
}  // namespace braid::bench
