braid_add_module(store SOURCES indexer.cpp lane.cpp segments.cpp LIBRARIES braid_analysis)
