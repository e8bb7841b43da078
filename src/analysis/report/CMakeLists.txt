braid_add_module(statistics SOURCES distribution.cpp explainer.cpp file_calls.cpp process_tree.cpp statistics.cpp LIBRARIES braid_analysis braid_kernel_abi)
