// One provider source, built against LTTng-UST and against braid-lttng, and recorded by each to disk.

#include "base/error.hpp"
#include "support/comparison.hpp"
#include "support/lttng_session.hpp"

namespace braid::bench {
namespace {

/// Dropping an event is cheaper than recording it, so the figure only counts if the trace has them all.
double cost_if_all_recorded(const test::Outcome& outcome, const std::string& trace,
                            const std::string& count) {
    constexpr std::string_view label = "nanoseconds=";
    const std::size_t place = outcome.output.find(label);
    if (outcome.status != 0 || place == std::string::npos) throw Error("recording failed: " + outcome.errors);
    const std::string info = test::run_braid({"info", "--json", trace}).output;
    const std::size_t events = info.find_first_of("0123456789", info.find("\"events\""));
    if (events == std::string::npos || std::stoull(info.substr(events)) != std::stoull(count))
        throw Error("events are missing from " + trace);
    return std::stod(outcome.output.substr(place + label.size()));
}

Comparison provider_comparison(const std::string& event, const std::string& count) {
    const auto measure = [=] {
        const test::TemporaryFolder folder;
        const std::string program = test::build_path("tests/lttng/provider-on-");
        const test::Outcome ours = test::run_braid({"record", "-o", folder / "braid", "--buffer-size", "64M",
                                                    "-e", "sample:*", "--", program + "braid", event, count});
        const test::Outcome peer =
            test::record_with_lttng(folder, "sample:*", {program + "lttng", event, count}, "8M");
        return Measurement{cost_if_all_recorded(ours, folder / "braid", count),
                           cost_if_all_recorded(peer, folder / "lttng", count)};
    };
    return {"lttng/provider-" + event, "ns/event", "LTTng-UST", Goal::times_faster, 6, 5, measure};
}

const Row provider_with_every_field(provider_comparison("every_field", "1000000"));
const Row provider_with_two_integers(provider_comparison("pair", "2000000"));

}  // namespace
}  // namespace braid::bench
