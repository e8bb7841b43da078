#pragma once

#include "cli/trace_arguments.hpp"
#include "query/range.hpp"
#include "timeline/filter.hpp"

namespace braid::cli {

/// What the commands that choose among events accept.
struct SelectionArguments {
    TraceArguments traces;
    timeline::FilterOptions filter;
    query::Range range;

    /// `end_option` is the name of the option that ends the range.
    void define(CLI::App& parser, const char* end_option = end_of_range) {
        const auto add_text = [&](const char* name, const char* type, const char* help, auto& target) {
            parser
                .add_option_function<std::string>(
                    name, [&target](const std::string& text) { target.emplace(text); }, help)
                ->type_name(type);
        };
        add_list(parser, "-e,--event", filter.names, "GLOB", "Use only the events whose names match");
        add_text("--where", "EXPR",
                 "Use only the events that pass, such as 'id > 3 && item == \"tea\"' or '$tid == 42'",
                 filter.where);
        add_text("--from", "TIME", "Start here: 1.5s into the trace, or @NANOSECONDS", range.from);
        add_text(end_option, "TIME", "End here", range.to);
        traces.define(parser);
    }

    static void check(const timeline::Filter& chosen, query::Traces& opened) {
        for (const std::string& glob : chosen.check(opened.context().catalog)) {
            const std::string in_any_system = "*:" + glob;
            const bool lacks_system =
                timeline::Filter({{in_any_system}}).check(opened.context().catalog).empty();
            print_warning("no event matches '" + glob + "'; " +
                          (lacks_system ? "try '" + in_any_system + "'" : "'braid info' lists the events"));
        }
    }
};

}  // namespace braid::cli
