#pragma once

#include "output/values.hpp"

namespace braid::output {

/// Colours text for a terminal, or leaves it alone.
struct Paint {
    static constexpr std::string_view dim = "\x1b[2m";
    static constexpr std::string_view plain = "\x1b[0m";

    bool enabled = false;

    std::string operator()(std::string_view colour, const std::string& text) const {
        return enabled ? std::string(colour) + text + std::string(plain) : text;
    }
};

/// In characters, which is near enough to columns.
std::size_t shown_width(std::string_view text);

/// How the text form words the events of one class.
struct LinePlan {
    LinePlan(const timeline::EventClass& event_class, Paint paint);

    Snippet title;
    std::size_t title_width = 0;
    /// The title's colour, for lines that word their own.
    std::string_view colour;
    /// A function's name, which takes the title's place where it is known.
    const timeline::Field* function = nullptr;
    std::vector<LabelledField> fields;
    bool is_switch = false;
};

}  // namespace braid::output
