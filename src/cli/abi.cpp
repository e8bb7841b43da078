#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "abi/dump.hpp"
#include "abi/rules.hpp"
#include "abi/source.hpp"
#include "base/counted.hpp"
#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/output.hpp"
#include "base/terminal.hpp"
#include "cli/commands.hpp"

namespace braid::cli {
namespace {

/// As in diff and cmp, 1 is a verdict and 2 is the lack of one.
enum AbiStatus { compatible = 0, broken = 1, no_verdict = 2 };

struct AbiArguments {
    std::string source;
    std::string newer;
    std::string output;
    std::vector<std::string> globs;
    bool all = false;
};

bool is_selected(const abi::Event& event, const std::string& glob) {
    return fnmatch(glob.c_str(), event.name.c_str(), 0) == 0;
}

abi::Interface read_selected(const AbiArguments& arguments) {
    abi::Interface interface = abi::read_interface(arguments.source);
    for (const std::string& glob : arguments.globs) {
        const auto matches = [&](const abi::Event& event) { return is_selected(event, glob); };
        if (std::ranges::none_of(interface.events, matches))
            throw UsageError("no event of " + arguments.source + " matches '" + glob + "'");
    }
    std::erase_if(interface.events, [&](const abi::Event& event) {
        const auto matches = [&](const std::string& glob) { return is_selected(event, glob); };
        return !arguments.globs.empty() && std::ranges::none_of(arguments.globs, matches);
    });
    return interface;
}

bool overwrites_source(const AbiArguments& arguments) {
    struct stat source{};
    struct stat output{};
    const int failed =
        arguments.source == "-" ? fstat(STDIN_FILENO, &source) : stat(arguments.source.c_str(), &source);
    return failed == 0 && stat(arguments.output.c_str(), &output) == 0 && S_ISREG(output.st_mode) &&
           source.st_dev == output.st_dev && source.st_ino == output.st_ino;
}

AbiStatus dump_abi(const AbiArguments& arguments) {
    const abi::Interface interface = read_selected(arguments);
    if (interface.events.empty()) print_warning(arguments.source + " describes no events");
    const std::string text = write_dump(interface);
    if (arguments.output.empty() || arguments.output == "-") {
        write_standard_output(text);
    } else {
        if (overwrites_source(arguments))
            throw UsageError(arguments.output + " is the source; give -o another file");
        const Descriptor file(open(arguments.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
        if (!file) throw_errno("cannot write " + arguments.output);
        write_all(file.get(), text, arguments.output);
    }
    return compatible;
}

AbiStatus check_abi(const AbiArguments& arguments) {
    const abi::Interface older = read_selected(arguments);
    const abi::Verdict verdict = check(older, abi::read_interface(arguments.newer), arguments.all);
    if (verdict.checked == 0) {
        print_warning("nothing was checked: " + arguments.source +
                      (older.events.empty() ? " describes no events"
                                            : " has no stable events; --all checks the others"));
        return compatible;
    }
    std::string text;
    for (const abi::Break& found : verdict.breaks) {
        text += terminal_text(found.event + (found.field.empty() ? "" : ": field " + found.field) + ": " +
                              found.rule + (found.detail.empty() ? "" : " (" + found.detail + ")")) +
                "\n";
    }
    text +=
        (verdict.breaks.empty() ? "compatible" : "incompatible, " + counted(verdict.breaks.size(), "break")) +
        ": " + counted(verdict.checked, arguments.all ? "event" : "stable event") + " checked\n";
    write_standard_output(text);
    return verdict.breaks.empty() ? compatible : broken;
}

}  // namespace

Action define_abi(CLI::App& parser) {
    const auto arguments = std::make_shared<AbiArguments>();
    const std::string kinds = "An ELF file, a dump, a trace or a tracefs events folder";
    parser.require_subcommand(0, 1);

    CLI::App* dump = parser.add_subcommand("dump", "Describe a source's events as JSON");
    dump->add_option("SOURCE", arguments->source, kinds)->required();
    dump->add_option("-o,--output", arguments->output, "Write to this file (default: standard output)")
        ->type_name("FILE");

    CLI::App* check =
        parser.add_subcommand("check", "Exit with status 1 if NEW breaks a stable event of OLD");
    check->add_option("OLD", arguments->source, kinds)->required();
    check->add_option("NEW", arguments->newer, "Any of the same")->required();
    check->add_flag("--all", arguments->all, "Treat every event as stable");
    check->footer("Exit status: 0 compatible, 1 incompatible, 2 unreadable source or wrong usage");

    for (CLI::App* command : {dump, check}) {
        add_list(*command, "-e,--event", arguments->globs, "GLOB", "Use only the events whose names match");
    }
    return [arguments, dump, check]() -> int {
        if (!*dump && !*check) throw UsageError("give 'dump SOURCE' or 'check OLD NEW'");
        try {
            return *dump ? dump_abi(*arguments) : check_abi(*arguments);
        } catch (const std::exception& error) {
            print_error(error.what());
            return no_verdict;
        }
    };
}

}  // namespace braid::cli
