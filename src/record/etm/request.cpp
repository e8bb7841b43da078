#include "record/etm/request.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"

namespace braid::record {
namespace {

/// Splits at commas, but not at those in a C++ name's brackets or between perf's slashes.
std::vector<std::string> split_options(std::string_view list) {
    std::vector<std::string> options;
    std::size_t start = 0;
    int depth = 0;
    int slashes = 0;
    bool in_terms = false;
    for (std::size_t end = 0; end <= list.size(); ++end) {
        const std::string_view last = list.substr(start, end - start);
        const char letter = end < list.size() ? list[end] : ',';
        if (letter == '/') in_terms = ++slashes == 1 && trimmed(last) == "cs_etm";
        depth += letter == '(' || (letter == '<' && !last.ends_with("operator") && !last.ends_with('<'));
        depth -= depth > 0 && (letter == ')' || letter == '>');
        if (end < list.size() && (letter != ',' || depth > 0 || in_terms)) continue;
        if (!trimmed(last).empty()) options.emplace_back(trimmed(last));
        start = end + 1;
        slashes = 0;
    }
    return options;
}

struct Option {
    std::string text;
    std::string name;
    std::string value;

    explicit Option(const std::string& written) : text(written) {
        const std::size_t equals = text.find('=');
        name = to_lower(trimmed(text.substr(0, equals)));
        if (equals != std::string::npos) value = trimmed(text.substr(equals + 1));
    }

    [[noreturn]] void refuse(const std::string& problem) const {
        throw UsageError("the trace option '" + text + "' " + problem);
    }

    bool as_switch() const {
        const std::string word = to_lower(value);
        if (word.empty() || word == "1" || word == "on" || word == "yes") return true;
        if (word != "0" && word != "off" && word != "no") refuse("takes no value, or on or off");
        return false;
    }

    std::uint32_t as_threshold() const {
        const std::uint64_t cycles = to_number(value).value_or(0);
        if (cycles < 1 || cycles > 4095) refuse("needs a threshold from 1 to 4095 cycles");
        return static_cast<std::uint32_t>(cycles);
    }

    const std::string& needed(const char* example) const {
        if (value.empty()) refuse("needs a value, as in " + name + "=" + example);
        return value;
    }
};

Filter parse_filter(const Option& option, Filter::Kind kind) {
    Filter filter{.kind = kind, .text = option.text};
    if (kind == Filter::Kind::binary) {
        filter.file = option.value;
        return filter;
    }
    const std::string& value = option.needed(kind == Filter::Kind::range ? "0x1000-0x2000" : "main");
    const std::size_t at = value.find('@');
    const std::string place(trimmed(value.substr(0, at)));
    if (at != std::string::npos) filter.file = trimmed(value.substr(at + 1));
    if (place.empty() || (at != std::string::npos && filter.file.empty()))
        option.refuse("needs something on each side of '@'");

    // A bare 400500 was more likely copied from a disassembly than meant as decimal.
    const auto address = [&](const std::string& text) {
        const auto number =
            to_lower(trimmed(text)).starts_with("0x") ? to_number(trimmed(text)) : std::nullopt;
        if (!number) option.refuse("needs hexadecimal addresses that begin with 0x");
        return *number;
    };
    if (kind == Filter::Kind::range) {
        const std::size_t middle = place.find_first_of("-+");
        if (middle == std::string::npos) option.refuse("must be START-END or START+SIZE");
        filter.begin = address(place.substr(0, middle));
        const std::string rest(trimmed(place.substr(middle + 1)));
        filter.end = place[middle] == '+' ? filter.begin + to_number(rest).value_or(0) : address(rest);
        if (filter.end <= filter.begin) option.refuse("must end after it starts");
    } else if (filter.is_point() && place[0] >= '0' && place[0] <= '9') {
        filter.begin = address(place);
    } else {
        filter.function = place;
    }
    return filter;
}

/// The options that perf has too, under either name.
bool apply_feature(EtmRequest& request, const Option& option) {
    std::string name = option.name;
    std::ranges::replace(name, '_', '-');
    if (name == "timestamps" || name == "timestamp") {
        // Newer kernels take an interval here.
        const std::uint64_t level = to_number(option.value).value_or(0);
        if (level > 1) request.terms.push_back({"timestamp", level});
        request.timestamps = level > 1 || option.as_switch();
    } else if (name == "context-ids" || name == "contextid") {
        request.context_ids = option.as_switch();
    } else if (name == "cycles" || name == "cc-threshold") {
        request.cycles = request.cycles || name == "cycles";
        if (!option.value.empty() || name != "cycles") request.cycle_threshold = option.as_threshold();
    } else if (name == "cycacc") {
        request.cycles = option.as_switch();
    } else if (name == "return-stack" || name == "retstack") {
        request.return_stack = option.as_switch();
    } else if (name == "branch-broadcast") {
        request.branch_broadcast = option.as_switch();
    } else if (name.starts_with('@')) {
        request.sink = option.text.substr(1);
    } else {
        return false;
    }
    return true;
}

void apply_perf_spelling(EtmRequest& request, const Option& event) {
    const std::size_t first = event.text.find('/') + 1;
    const std::size_t last = event.text.find('/', first);
    if (last == std::string::npos) event.refuse("lacks its second '/', as in cs_etm/timestamp/u");
    for (const std::string& term : split_options(event.text.substr(first, last - first))) {
        const Option option(term);
        if (apply_feature(request, option)) continue;
        const auto value = option.value.empty() ? 1 : to_number(option.value);
        if (!value) option.refuse("needs a number");
        request.terms.push_back({option.name, *value});
    }
    const std::string modifiers = event.text.substr(last + 1);
    if (modifiers.find_first_not_of("uk") != std::string::npos) event.refuse("can end only in u, k or both");
    request.user = request.user || modifiers.empty() || modifiers.find('u') != std::string::npos;
    request.kernel = request.kernel || modifiers.empty() || modifiers.find('k') != std::string::npos;
}

void apply_option(EtmRequest& request, const Option& option) {
    constexpr std::string_view filters[] = {"function", "range", "binary", "start", "stop"};
    const std::string& name = option.name;
    if (option.text.starts_with("cs_etm/")) return apply_perf_spelling(request, option);
    if (apply_feature(request, option)) return;
    if (const auto* found = std::ranges::find(filters, name); found != std::end(filters)) {
        request.filters.push_back(parse_filter(option, static_cast<Filter::Kind>(found - filters)));
    } else if (name == "user" || name == "kernel") {
        if (!option.value.empty()) option.refuse("takes no value");
        (name == "user" ? request.user : request.kernel) = true;
    } else if (name == "no-timestamps" || name == "no-context-ids") {
        (name == "no-timestamps" ? request.timestamps : request.context_ids) = !option.as_switch();
    } else if (name == "per-thread" || name == "bundle") {
        (name == "bundle" ? request.bundle : request.per_thread) = option.as_switch();
    } else if (name == "sink") {
        request.sink = option.needed("tmc_etr0");
    } else if (name == "buffer") {
        const std::uint64_t size = parse_size(option.needed("16M"));
        if (size < 64 << 10 || size > 1 << 30) option.refuse("must be from 64K to 1G");
        request.buffer_size = std::bit_ceil(size);
    } else if (name == "flush") {
        const std::string period = to_lower(option.needed("10ms"));
        request.flush_period = period == "off" || period == "0" ? 0 : parse_duration(period);
    } else {
        option.refuse(
            "is not known; there are user, kernel, function, range, binary, start, stop, timestamps, cycles, "
            "context-ids, return-stack, branch-broadcast, sink, buffer, flush, per-thread and bundle");
    }
}

}  // namespace

EtmRequest parse_etm_request(const std::vector<std::string>& lists) {
    EtmRequest request;
    for (const std::string& list : lists) {
        for (const std::string& text : split_options(list)) {
            apply_option(request, Option(text));
        }
    }
    if (request.cycle_threshold && !request.cycles)
        throw UsageError("the trace option 'cc_threshold' needs cycacc; or write cycles=THRESHOLD");
    return request;
}

}  // namespace braid::record
