#pragma once

#include "cli/options.hpp"
#include "query/range.hpp"

namespace braid::cli {

/// `end_option` is the name of the option that ends the range.
inline void add_range_options(CLI::App& parser, query::Range& range, const char* end_option,
                              const std::string& start_help) {
    const auto add = [&](const char* name, std::optional<query::Moment>& target, const std::string& help) {
        parser
            .add_option_function<std::string>(
                name, [&target](const std::string& text) { target.emplace(text); }, help)
            ->type_name("TIME");
    };
    add("--from", range.from, start_help + ": 1.5s into the trace, -1us before its end, or @NANOSECONDS");
    add(end_option, range.to, "End here");
}

}  // namespace braid::cli
