#include <memory>

#include "base/error.hpp"
#include "base/output.hpp"
#include "cli/commands.hpp"
#include "record/control.hpp"

namespace braid::cli {

Action define_ctl(CLI::App& parser) {
    struct Arguments {
        std::string folder;
        std::string verb;
        std::vector<std::string> globs;
    };
    const auto arguments = std::make_shared<Arguments>();
    parser.add_option("DIR", arguments->folder, "The folder that is being recorded to")->required();
    add_choice(parser, "ACTION", arguments->verb, {"enable", "disable", "snapshot", "status"},
               "enable, disable, snapshot or status")
        ->required();
    parser.add_option("GLOB", arguments->globs, "The events to enable or disable (default: all)");

    return [arguments] {
        std::vector<std::string> words = arguments->globs;
        const bool takes_globs = arguments->verb.ends_with("able");
        if (!takes_globs && !words.empty())
            throw UsageError("'" + arguments->verb + "' takes no further argument");
        if (takes_globs && words.empty()) words = {"*"};
        words.insert(words.begin(), arguments->verb);
        write_standard_output(record::ask_recorder(arguments->folder, words));
        return 0;
    };
}

}  // namespace braid::cli
