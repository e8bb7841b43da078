#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace braid::record {

/// A limit on the addresses that are traced, as the user wrote it.
struct Filter {
    enum class Kind { function, range, binary, start, stop };

    Kind kind = Kind::range;
    std::string text;      ///< The whole option, for messages.
    std::string function;  ///< Empty if it is given by address.
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::string file;  ///< Empty for the recorded program; `kernel` for the kernel.

    bool is_point() const { return kind == Kind::start || kind == Kind::stop; }
};

/// What a trace unit is asked to put in its trace.
struct Features {
    bool timestamps = false;
    bool cycles = false;
    std::uint32_t cycle_threshold = 0;  ///< 0 for the default.
    bool context_ids = false;
    bool return_stack = false;
    bool branch_broadcast = false;
};

/// The options of `record --etm` and `etm start`. What is left unset depends on the hardware.
struct EtmRequest {
    /// A field of the PMU's `format` folder, or a name from its `events` folder.
    struct Term {
        std::string name;
        std::uint64_t value = 1;
    };

    bool user = false;
    bool kernel = false;
    std::optional<bool> timestamps;
    std::optional<bool> context_ids;
    bool cycles = false;
    std::uint32_t cycle_threshold = 0;
    bool return_stack = false;
    bool branch_broadcast = false;
    std::vector<Filter> filters;

    std::string sink;
    std::vector<Term> terms;
    std::uint64_t buffer_size = 0;
    std::optional<std::int64_t> flush_period;
    bool per_thread = false;
    bool bundle = false;
};

/// Each of `lists` is options separated by commas, of which perf's `cs_etm/TERMS/uk` may be one. Throws
/// UsageError.
EtmRequest parse_etm_request(const std::vector<std::string>& lists);

}  // namespace braid::record
