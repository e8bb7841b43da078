braid_add_module(lttng0 SOURCES channel.cpp marker.cpp open.cpp  LIBRARIES braid_execution)
