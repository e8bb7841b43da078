braid_add_module(info SOURCES description.cpp LIBRARIES braid_query)
