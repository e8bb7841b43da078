pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)
find_path(PROTOZERO_FOLDER protozero/pbf_reader.hpp REQUIRED)

braid_add_module(perf SOURCES attribute.cpp auxtrace.cpp cs_etm.cpp header.cpp open.cpp order.cpp processes.cpp records.cpp
                              sample_fields.cpp samples.cpp simpleperf.cpp
                 LIBRARIES braid_flow braid_symbols braid_tracepoint PkgConfig::libzstd)
target_include_directories(braid_perf SYSTEM PRIVATE ${PROTOZERO_FOLDER})
