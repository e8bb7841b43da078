braid_add_fuzz_targets(abi SOURCES dump.cpp LIBRARIES braid_abi_model)
