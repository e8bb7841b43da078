braid_add_fuzz_targets(ctf SOURCES ctf.cpp digest.cpp elf_events.cpp filter.cpp lttng0.cpp
                       LIBRARIES braid_ctf braid_elf_events braid_fuzz_model braid_lttng0 braid_perf_layout)
