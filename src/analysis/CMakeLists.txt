braid_add_module(analysis SOURCES analyser.cpp meaning.cpp names.cpp scheduler.cpp spans.cpp threads.cpp
                 LIBRARIES braid_timeline)

braid_add_subdirectories()
