braid_add_module(execution
    SOURCES call_bundler.cpp call_events.cpp call_stack.cpp call_stack_stubs.cpp calls.cpp  code_map.cpp etm_slice.cpp
            etm_slice_owner.cpp etm_trace.cpp etm_trace_clock.cpp lane.cpp module.cpp path_summary.cpp piece_reader.cpp profile.cpp reader.cpp regions.cpp
            stack_loads.cpp tasks.cpp timestamp_fit.cpp turn_linker.cpp turns.cpp user_runs.cpp
    LIBRARIES braid_coresight braid_process)

