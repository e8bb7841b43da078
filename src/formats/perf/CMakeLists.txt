pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)
find_path(PROTOZERO_FOLDER protozero/pbf_reader.hpp REQUIRED)

braid_add_module(perf SOURCES attribute.cpp aux_slices.cpp auxtrace.cpp branch_stacks.cpp cs_etm.cpp gaps.cpp header.cpp
                              module_places.cpp open.cpp order.cpp process_notes.cpp records.cpp sample_fields.cpp samples.cpp sideband.cpp
                              jit_code.cpp simpleperf.cpp call_chains.cpp
                 LIBRARIES braid_execution braid_symbols braid_tracepoint PkgConfig::libzstd)
target_include_directories(braid_perf SYSTEM PRIVATE ${PROTOZERO_FOLDER})

# Debian has libipt only for x86. Without it, Intel PT is listed but not decoded.
find_library(BRAID_LIBIPT ipt)
if(BRAID_LIBIPT)
    target_sources(braid_perf PRIVATE intel_pt/code.cpp intel_pt/decoder.cpp intel_pt/segments.cpp intel_pt/trace.cpp)
    set_source_files_properties(auxtrace.cpp PROPERTIES COMPILE_DEFINITIONS BRAID_HAS_LIBIPT)
    target_link_libraries(braid_perf PUBLIC ${BRAID_LIBIPT})
endif()
