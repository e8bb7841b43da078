#pragma once

#include "timeline/meaning.hpp"
#include "timeline/thread.hpp"

/// How the tracker keeps each timeline::Career. The events have their threads already.
namespace braid::process::careers {

/// Nothing happens if the child is only a thread, or if its process is not known.
void follow_fork(const timeline::Thread& parent, const timeline::Thread& child, timeline::Time time);
void follow(const timeline::Event& event, const timeline::meaning::Exec& exec);
void follow(const timeline::Event& event, const timeline::meaning::Mapping& mapping);
void follow(const timeline::Event& event, const timeline::meaning::Arguments& said);
void follow(const timeline::Event& event, const timeline::meaning::ExitStatus& status);

}  // namespace braid::process::careers
