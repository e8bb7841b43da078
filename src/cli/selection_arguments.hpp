#pragma once

#include "cli/range_options.hpp"
#include "cli/trace_arguments.hpp"
#include "timeline/filter.hpp"

namespace braid::cli {

/// What the commands that choose among events accept.
struct SelectionArguments {
    TraceArguments traces;
    timeline::FilterOptions filter;
    query::Range range;

    /// `end_option` is the name of the option that ends the range.
    void define(CLI::App& parser, const char* end_option = end_of_range) {
        add_list(parser, "-e,--event", filter.names, "GLOB", "Use only the events whose names match");
        parser
            .add_option_function<std::string>(
                "--where", [this](const std::string& text) { filter.where.emplace(text); },
                "Use only the events that pass, such as 'id > 3 && item == \"tea\"' or '$tid == 42'")
            ->type_name("EXPR");
        add_range_options(parser, range, end_option, "Start here");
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
