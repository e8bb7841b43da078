#include "base/progress.hpp"
#include "cli/commands.hpp"
#include "decode/options.hpp"
#include "export/print.hpp"

namespace braid::cli {

Action define_decode(CLI::App& parser) {
    const auto options = std::make_shared<decode::Options>();
    const auto format = std::make_shared<std::string>("text");
    const std::vector<std::string> formats = {"text", "jsonl", "opencsd", "summary"};
    const auto add_list = [&](const char* name, std::vector<std::string>& values, const char* type,
                              const char* help) {
        return parser.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
    };

    parser
        .add_option("CAPTURE", options->capture,
                    "A perf.data, a recording, a snapshot folder, a trace buffer, or - for a buffer on "
                    "standard input")
        ->type_name("")
        ->required();
    parser.add_option("--format", *format, "What to print (default: text)")
        ->transform(CLI::IsMember(formats, CLI::ignore_case));
    auto* packets =
        parser.add_flag("--packets", options->packets, "List packets instead of following the code");
    auto* calls =
        parser.add_flag("--calls", options->calls, "Print each thread's calls as a tree")->excludes(packets);
    parser
        .add_flag("--disassemble", options->disassemble, "Print the instructions that ran, with source lines")
        ->excludes(packets, calls);
    const auto add_time = [&](const char* name, auto& target, const char* help) {
        const auto set = [&target](const std::string& text) {
            target = [moment = exports::Moment(text)](std::int64_t start) {
                return moment.on_timeline(start);
            };
        };
        parser.add_option_function<std::string>(name, set, help)->type_name("TIME");
    };
    add_time("--from", options->from,
             "With either of those, start here: 1.5ms into the trace, or @NANOSECONDS");
    add_time("--to", options->to, "End here");
    parser.add_option("--buffer", options->buffer, "Decode only this buffer of a snapshot")
        ->type_name("NAME");
    add_list("--id", options->ids, "N", "Decode only this trace ID")->delimiter(',');
    add_list("--image", options->images, "FILE[@ADDRESS]",
             "Traced code: an ELF file at its load base, or a raw dump");
    parser.add_option("--sysroot", options->sysroot, "Look for images in this folder first")
        ->type_name("DIR")
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
    parser.add_option("--vmlinux", options->vmlinux, "The kernel's image, for a perf.data")
        ->type_name("FILE")
        ->check(CLI::Validator(CLI::ExistingFile).description(""));
    add_list("--protocol", options->protocols, "P",
             "Of a bare buffer: etm3, ptm, etm4, ete, stm or itm, or several")
        ->delimiter(',');
    parser
        .add_option("--core", options->core,
                    "Of a bare buffer, such as cortex-a57: sets the registers' defaults")
        ->type_name("NAME");
    add_list("--reg", options->registers, "NAME=VALUE", "Set a trace unit register, such as ETMCR=0x1000");
    parser
        .add_option("--framing", options->framing,
                    "none, aligned, tpiu, dstream or swo (default: found from the data)")
        ->type_name("KIND");
    parser.add_option("-j,--jobs", options->jobs, "Threads to use (default: one per processor, up to 16)")
        ->check(CLI::Range(1U, 256U));
    parser.add_flag("--strict", options->strict,
                    "Exit with status 1 if the capture is damaged or holds no trace");
    parser.footer(
        "Examples:\n"
        "  braid decode perf.data --calls --sysroot rootfs/\n"
        "  braid decode snapshot/ --format summary\n"
        "  braid decode etb.bin --protocol etm4 --core cortex-a57 --image app.elf@0xaaaadd370000\n"
        "  braid decode - --protocol itm < swo.bin");

    return [=] {
        options->format = static_cast<decode::Format>(std::ranges::find(formats, *format) - formats.begin());
        const Progress progress("items of trace", options->format != decode::Format::summary);
        return decode::run(*options);
    };
}

}  // namespace braid::cli
