#include "record/clock_option.hpp"

#include <braid/detail/counter.h>

#include <bit>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"

namespace braid::record {
namespace {

[[noreturn]] void refuse_clock(const std::string& problem) {
    throw UsageError("--clock: " + problem);
}

std::uint64_t parse_integer(const std::string& key, const std::string& text, std::uint64_t lowest,
                            std::uint64_t highest) {
    const std::optional<std::uint64_t> value = to_number(text);
    if (!value || *value < lowest || *value > highest) {
        refuse_clock(key + " must be a number from " + std::to_string(lowest) + " to " +
                     std::to_string(highest) + ", not '" + text + "'");
    }
    return *value;
}

bool parse_either(const std::string& key, const std::string& text, const std::string& no,
                  const std::string& yes) {
    if (to_lower(text) != no && to_lower(text) != yes)
        refuse_clock(key + " must be " + no + " or " + yes + ", not '" + text + "'");
    return to_lower(text) == yes;
}

void apply_setting(ClockChoice& choice, const std::string& key, const std::string& value) {
    clock::Settings& settings = choice.settings;
    const bool is_timer = settings.kind == clock::Kind::timer;
    if (key == (is_timer ? "device" : "library") && !value.empty()) {
        choice.path = std::filesystem::absolute(value);
    } else if (key == "name" && !is_timer && value.size() < sizeof settings.name) {
        std::memcpy(settings.name, value.c_str(), value.size() + 1);
    } else if (key == "offset" && is_timer) {
        settings.offset = parse_integer(key, value, 0, INT64_MAX);
    } else if (key == "order" && is_timer) {
        settings.swapped =
            parse_either(key, value, "little", "big") != (std::endian::native == std::endian::big);
    } else if (key == "width") {
        settings.width = static_cast<std::uint32_t>(parse_integer(key, value, 8, 64));
    } else if (key == "direction") {
        settings.counts_down = parse_either(key, value, "up", "down");
    } else if (key == "scale") {
        settings.scale = parse_integer(key, value, 1, UINT32_MAX);
    } else if (key == "frequency") {
        settings.frequency = parse_frequency(value);
        if (settings.frequency == 0 || settings.frequency > clock::highest_frequency) {
            refuse_clock("frequency must be from 1 Hz to 18 GHz");
        }
    } else {
        refuse_clock("cannot use '" + key + "=" + value + "'; the settings are " +
                     (is_timer ? "device, offset, order" : "library, name") +
                     ", width, direction, frequency and scale");
    }
}

ClockChoice parse_board_clock(const std::string& kind, const std::string& list) {
    ClockChoice choice;
    choice.settings = kind == "timer" ? clock::Settings{.kind = clock::Kind::timer, .width = 32}
                                      : clock::Settings{.kind = clock::Kind::function, .name = "braid_clock"};
    std::istringstream items(list);
    for (std::string item; std::getline(items, item, ',');) {
        const std::size_t equals = item.find('=');
        apply_setting(choice, to_lower(item.substr(0, equals)),
                      equals == std::string::npos ? "" : item.substr(equals + 1));
    }
    if (choice.path.empty()) {
        refuse_clock(kind == "timer"
                         ? "a timer needs a device, as in timer,device=/dev/uio0,frequency=200MHz"
                         : "a function needs a library, as in function,library=./clock.so,name=now");
    }
    if (!choice.settings.frequency && (choice.settings.width < 64 || choice.settings.scale > 1)) {
        refuse_clock("give the frequency; it can be measured only for a 64-bit counter without a scale");
    }
    return choice;
}

}  // namespace

ClockChoice choose_clock(const std::string& typed) {
    const std::string text = to_lower(typed);
    const std::string kind = text.substr(0, text.find_first_of(",:"));
    if (kind == "timer" || kind == "function")
        return parse_board_clock(kind, typed.substr(std::min(kind.size() + 1, text.size())));
    if (text == "clock_gettime") return {{.frequency = clock::one_second}, ""};
    if (text != "auto" && text != "counter" && (text != BRAID_COUNTER_NAME || text.empty())) {
        refuse_clock("'" + text +
                     "' is not a clock here; choose auto, counter, clock_gettime, timer,... or function,...");
    }
    const char* reason = nullptr;
    const clock::Settings settings = clock::choose_built_in(&reason);
    if (reason && text != "auto") {
        throw Error(std::string("the processor's counter cannot be used: ") + reason +
                    "; use --clock clock_gettime");
    }
    return {settings, ""};
}

}  // namespace braid::record
