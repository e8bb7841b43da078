braid_add_module(snapshot SOURCES ini.cpp snapshot.cpp LIBRARIES braid_base braid_coresight)
