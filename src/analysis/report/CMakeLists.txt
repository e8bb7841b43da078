braid_add_module(statistics SOURCES distribution.cpp explainer.cpp statistics.cpp LIBRARIES braid_analysis)
