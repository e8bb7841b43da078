#include <map>
#include <sstream>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "support/comparison.hpp"
#include "support/files.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

/// As web/tests/bench.ts prints them.
struct ViewFigures {
    double first_picture = 0;
    double indexed = 0;
    double median_zoom = 0;
    double slowest_zoom = 0;
    double slowest_answer = 0;
    double memory = 0;
};

/// One visit, in a browser, to 100 M events of that program. Its rows share it.
const ViewFigures& view_figures(const std::string& emitter) {
    static std::map<std::string, ViewFigures> measured;
    if (measured.contains(emitter)) return measured[emitter];
    const test::TemporaryFolder folder;
    const std::string braid = test::build_path("bin/braid");
    const std::string trace = folder / "trace";
    process_seconds({braid, "record", "--block", "-o", trace, "--", test::build_path(emitter), "100000000"});
    process_seconds({"sync", "-f", trace});
    const test::Outcome outcome =
        test::run({"env", "BRAID=" + braid, test::source_path("web/run"), "bench", trace});
    ViewFigures figures;
    if (!(std::istringstream(outcome.output) >> figures.first_picture >> figures.indexed >>
          figures.median_zoom >> figures.slowest_zoom >> figures.slowest_answer >> figures.memory))
        throw Error(outcome.errors.substr(0, 200));
    return measured[emitter] = figures;
}

std::string in_words(double milliseconds) {
    return format_duration(static_cast<std::int64_t>(milliseconds * 1e6));
}

/// The rows of zooms show the slowest.
struct ViewRows {
    ViewRows(const std::string& kind, const std::string& emitter) {
        const Row picture({"view/first picture, 100 M " + kind, "ms", "", Goal::at_most, 2000, 1, [=] {
                               const ViewFigures& figures = view_figures(emitter);
                               return Measurement{figures.first_picture, 0,
                                                  "all in " + in_words(figures.indexed)};
                           }});
        const Row answer({"view/zoom answered, 100 M " + kind, "ms", "", Goal::at_most, 50, 1,
                          [=] { return Measurement{view_figures(emitter).slowest_answer}; }});
        const Row zoom({"view/zoom drawn, 100 M " + kind, "ms", "", Goal::at_most, 50, 1, [=] {
                            const ViewFigures& figures = view_figures(emitter);
                            return Measurement{figures.slowest_zoom, 0,
                                               "median " + in_words(figures.median_zoom)};
                        }});
        const Row memory({"view/private memory, 100 M " + kind, "MiB", "", Goal::at_most, 1024, 1,
                          [=] { return Measurement{view_figures(emitter).memory}; }});
    }
};

const ViewRows view_rows[] = {{"events", "bench/reading/emit-events"}, {"of spans", "bench/view/emit-spans"}};

}  // namespace
}  // namespace braid::bench
