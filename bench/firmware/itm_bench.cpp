#include <sys/resource.h>

#include "firmware/itm_writer.hpp"
#include "support/comparison.hpp"
#include "support/files.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

constexpr std::size_t itm_megabytes = 64;

const std::string& itm_buffer() {
    static const test::TemporaryFolder folder;
    static const std::string path = [] {
        test::write_file(folder / "swo.bin", test::busy_itm_trace(itm_megabytes * 1'000'000));
        return folder / "swo.bin";
    }();
    return path;
}

double processor_seconds_of_children() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/// For each second of one core's time. Debian's OpenCSD has no ITM decoder, so there is no peer.
Comparison itm_rate(const std::string& name, const test::Command& arguments) {
    return {name, "MB/s", "", Goal::report, 0, 3, [=] {
                test::Command command = {test::build_path("bin/braid")};
                command.insert(command.end(), arguments.begin(), arguments.end());
                command.insert(command.end(),
                               {itm_buffer(), "--protocol", "itm", "--frequency", "168MHz", "-j", "1"});
                const double before = processor_seconds_of_children();
                process_seconds(command);
                return Measurement{itm_megabytes / (processor_seconds_of_children() - before)};
            }};
}

const Row itm_rows[] = {
    Row(itm_rate("itm/decode --format summary", {"decode", "--format", "summary"})),
    Row(itm_rate("itm/report", {"report"})),
    Row(itm_rate("itm/print", {"print"})),
    Row(itm_rate("itm/export --to perfetto", {"export", "--to", "perfetto", "-o", "-"})),
};

}  // namespace
}  // namespace braid::bench
