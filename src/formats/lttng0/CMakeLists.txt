braid_add_module(lttng0 SOURCES channel.cpp marker.cpp open.cpp threads.cpp LIBRARIES braid_timeline)
