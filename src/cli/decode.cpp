#include "base/progress.hpp"
#include "cli/buffer_options.hpp"
#include "cli/commands.hpp"
#include "cli/range_options.hpp"
#include "output/listing/options.hpp"

namespace braid::cli {

Action define_decode(CLI::App& parser) {
    const auto options = std::make_shared<listing::Options>();
    const auto format = std::make_shared<std::string>("text");
    const std::vector<std::string> formats = {"text", "jsonl", "opencsd", "summary"};

    parser
        .add_option("CAPTURE", options->capture,
                    "A perf.data, a recording, a snapshot folder, a trace buffer, or - for a buffer on "
                    "standard input")
        ->required();
    add_choice(parser, "--format", *format, formats, "Print in this form (default: text)");
    auto* packets =
        parser.add_flag("--packets", options->packets, "List packets instead of following the code");
    auto* calls =
        parser.add_flag("--calls", options->calls, "Print each thread's calls as a tree")->excludes(packets);
    parser
        .add_flag("--disassemble", options->disassemble, "Print the instructions that ran, with source lines")
        ->excludes(packets, calls);
    add_range_options(parser, options->range, end_of_range, "Start --calls or --disassemble here");
    add_code_options(parser, options->sysroot, options->vmlinux, options->images);
    add_buffer_options(parser, *options);
    add_jobs_option(parser, options->jobs);
    parser.add_flag("--strict", options->strict,
                    "Exit with status 1 if the capture is damaged or holds no trace");
    parser.footer(
        "Examples:\n"
        "  braid decode perf.data --calls --sysroot rootfs/\n"
        "  braid decode snapshot/ --format summary\n"
        "  braid decode etb.bin --protocol etm4 --core cortex-a57 --image app.elf@0xaaaadd370000\n"
        "  braid decode - --protocol itm < swo.bin");

    return [=] {
        options->format = static_cast<listing::Format>(std::ranges::find(formats, *format) - formats.begin());
        const Progress progress("items of trace", options->format != listing::Format::summary);
        return listing::run(*options);
    };
}

}  // namespace braid::cli
