find_package(tsl-robin-map REQUIRED GLOBAL)

braid_add_module(process
    SOURCES careers.cpp code_names.cpp directory.cpp history.cpp machines.cpp mappings.cpp symbolizer.cpp thread_table.cpp tracker.cpp tracker_tasks.cpp
            call_chains.cpp stack_walk.cpp
    LIBRARIES braid_symbols braid_timeline braid_unwind tsl::robin_map)
