#pragma once

#include "timeline/producers/producers.hpp"

namespace braid::timeline::producers {

/// A line of text from a stimulus port, which is its `channel`.
inline constexpr std::string_view line_event = "itm:line";

Binding bind_cortex_m(const EventClass& event_class);

bool begins_exception(const EventClass& event_class);
bool is_watchpoint(const EventClass& event_class);

}  // namespace braid::timeline::producers
