add_executable(braid main.cpp commands.cpp decode.cpp info.cpp list.cpp print.cpp)
set_target_properties(braid PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS braid)

target_link_libraries(braid PRIVATE fmt::fmt braid_commands)

# list
target_link_libraries(braid PRIVATE braid_elf_events)

# print, info
target_link_libraries(braid PRIVATE braid_api braid_export)

# export, report
target_sources(braid PRIVATE export.cpp report.cpp)
target_link_libraries(braid PRIVATE braid_parquet braid_report)

# view
target_sources(braid PRIVATE view.cpp)
target_link_libraries(braid PRIVATE braid_view)

# abi
target_sources(braid PRIVATE abi.cpp)
target_link_libraries(braid PRIVATE braid_abi)

# decode
target_link_libraries(braid PRIVATE braid_decode)

# record --etm=function=
target_link_libraries(braid PRIVATE braid_symbols)
