braid_add_module(test_itm_writer SOURCES itm_writer.cpp)
target_include_directories(braid_test_itm_writer PUBLIC ${PROJECT_SOURCE_DIR}/tests)
braid_add_test(firmware SOURCES buffers_test.cpp corpus_test.cpp etm_test.cpp itm_test.cpp
               LIBRARIES braid_test_itm_writer braid_coresight_samples nlohmann_json::nlohmann_json)
add_dependencies(test-firmware braid)
