braid_add_test(model
    SOURCES analyser_test.cpp answers.cpp commands_test.cpp corpus_test.cpp exports_test.cpp history.cpp readers.cpp
            rounds.cpp writer.cpp
    LIBRARIES braid_view braid_analysis braid_query braid_perf_layout braid_test_recording fmt::fmt
              nlohmann_json::nlohmann_json)
add_dependencies(test-model braid)
if(TARGET braid-parquet)
    add_dependencies(test-model braid-parquet)
    target_compile_definitions(test-model PRIVATE BRAID_DUCKDB="${BRAID_ARROW}/bin/duckdb")
endif()
