#pragma once

#include <string>

// What this machine allows this user. Nothing here runs braid, so no fault of braid's can make a test skip.

namespace braid::test {

/// Whether a process may watch its own user code with perf events.
bool has_perf_events();

/// Whether tracefs is mounted or can be, and the tracepoint, such as `sched/sched_switch`, can be recorded.
bool has_tracepoint(const std::string& name);

/// Whether a process may attach to one that it did not start.
bool can_attach();

/// Whether a process may make a mount namespace without a user namespace.
bool can_unshare_mounts();

}  // namespace braid::test

#define SKIP_WITHOUT_PERF_EVENTS() \
    if (!braid::test::has_perf_events()) GTEST_SKIP() << "this user cannot use perf events"

#define SKIP_WITHOUT_TRACEPOINT(name)       \
    if (!braid::test::has_tracepoint(name)) \
    GTEST_SKIP() << "this user cannot record the tracepoint " << (name)
