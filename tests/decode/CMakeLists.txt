pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
braid_add_test(decode SOURCES capstone_test.cpp command_test.cpp corpus_test.cpp property_test.cpp snapshot_test.cpp
               LIBRARIES braid_coresight_samples PkgConfig::CAPSTONE nlohmann_json::nlohmann_json)
add_dependencies(test-decode braid example-decode)
