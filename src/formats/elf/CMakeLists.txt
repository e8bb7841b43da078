braid_add_module(elf_events SOURCES declared_events.cpp ${PROJECT_SOURCE_DIR}/src/tracer/lttng_records.cpp
                 LIBRARIES braid_drain braid_symbols)
