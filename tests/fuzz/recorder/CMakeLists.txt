braid_add_fuzz_targets(recorder SOURCES pool.cpp text.cpp LIBRARIES braid_board braid_ctf)
