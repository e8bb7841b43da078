#pragma once

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "cli/options.hpp"
#include "formats/capture/description.hpp"

namespace braid::cli {

/// What a bare buffer does not say of itself, and which part of a snapshot to read.
inline void add_buffer_options(CLI::App& parser, capture::Description& description) {
    add_list(parser, "--protocol", description.protocols, "etm3|ptm|etm4|ete|stm|itm",
             "Read a bare buffer as this protocol, or as several")
        ->delimiter(',');
    parser
        .add_option("--core", description.core,
                    "Assume this core's registers for a bare buffer, such as cortex-a57")
        ->type_name("NAME");
    add_list(parser, "--reg", description.registers, "NAME=VALUE",
             "Set a trace unit register, such as ETMCR=0x1000");
    parser
        .add_option("--framing", description.framing,
                    "Unpack a bare buffer this way (default: found from the data)")
        ->type_name("none|aligned|tpiu|dstream|swo");
    const auto set_frequency = [&description](const std::string& text) {
        description.frequency = parse_frequency(text);
        if (description.frequency == 0) throw UsageError("--frequency must be at least 1Hz");
    };
    parser
        .add_option_function<std::string>(
            "--frequency", set_frequency,
            "Turn a buffer's or a snapshot's ticks into time at this rate, such as 168MHz")
        ->type_name("HZ");
    parser.add_option("--buffer", description.buffer, "Decode only this buffer of a snapshot")
        ->type_name("NAME");
    add_list(parser, "--id", description.ids, "N", "Decode only this trace ID")->delimiter(',');
}

}  // namespace braid::cli
