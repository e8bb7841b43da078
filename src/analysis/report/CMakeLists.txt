braid_add_module(statistics SOURCES distribution.cpp explainer.cpp process_tree.cpp statistics.cpp LIBRARIES braid_analysis)
