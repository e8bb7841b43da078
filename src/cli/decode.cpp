#include "base/progress.hpp"
#include "cli/commands.hpp"
#include "output/listing/options.hpp"
#include "query/range.hpp"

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
    const auto add_time = [&](const char* name, auto& target, const char* help) {
        const auto set = [&target](const std::string& text) {
            target = [moment = query::Moment(text)](std::int64_t start) { return moment.on_timeline(start); };
        };
        parser.add_option_function<std::string>(name, set, help)->type_name("TIME");
    };
    add_time("--from", options->from,
             "Start --calls or --disassemble here: 1.5s into the trace, or @NANOSECONDS");
    add_time(end_of_range, options->to, "End here");
    parser.add_option("--buffer", options->buffer, "Decode only this buffer of a snapshot")
        ->type_name("NAME");
    add_list(parser, "--id", options->ids, "N", "Decode only this trace ID")->delimiter(',');
    add_code_options(parser, options->sysroot, options->vmlinux, options->images);
    add_list(parser, "--protocol", options->protocols, "etm3|ptm|etm4|ete|stm|itm",
             "Read a bare buffer as this protocol, or as several")
        ->delimiter(',');
    parser
        .add_option("--core", options->core,
                    "Assume this core's registers for a bare buffer, such as cortex-a57")
        ->type_name("NAME");
    add_list(parser, "--reg", options->registers, "NAME=VALUE",
             "Set a trace unit register, such as ETMCR=0x1000");
    parser
        .add_option("--framing", options->framing,
                    "Unpack a bare buffer this way (default: found from the data)")
        ->type_name("none|aligned|tpiu|dstream|swo");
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
