find_package(CLI11 REQUIRED)

add_executable(braid main.cpp command.cpp decode.cpp info.cpp list.cpp print.cpp record.cpp)
set_target_properties(braid PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set_source_files_properties(command.cpp PROPERTIES COMPILE_DEFINITIONS BRAID_VERSION="${PROJECT_VERSION}")
# These files only parse and call, and optimising CLI11 takes longer than building the decoder.
target_compile_options(braid PRIVATE -Og)
install(TARGETS braid)

target_link_libraries(braid PRIVATE CLI11::CLI11 fmt::fmt braid_base)

# record, list

# print, info
target_link_libraries(braid PRIVATE braid_api braid_export)

# decode
target_link_libraries(braid PRIVATE braid_decode)
