braid_add_module(values SOURCES values.cpp LIBRARIES braid_text braid_timeline)

braid_add_subdirectories()
