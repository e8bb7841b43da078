add_executable(braid-manual completion.cpp main.cpp page.cpp)
set_target_properties(braid-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools UNITY_BUILD ON)
target_include_directories(braid-manual PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_compile_definitions(braid-manual PRIVATE BRAID_VERSION="${PROJECT_VERSION}")
target_link_libraries(braid-manual PRIVATE braid_cli)

set(folder ${PROJECT_BINARY_DIR}/manual)
set(completion ${CMAKE_CURRENT_SOURCE_DIR}/completion.bash)
add_custom_command(OUTPUT ${folder}/braid
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
                   COMMAND braid-manual ${folder} ${completion}
                   COMMAND find ${folder} -name "*.1" -exec gzip --best --no-name {} +
                   DEPENDS braid-manual ${completion} COMMENT "Writing the manual pages and bash completion" VERBATIM)
add_custom_target(manual ALL DEPENDS ${folder}/braid)

set(pages ${CMAKE_INSTALL_MANDIR}/man1)
set(of_recorder "braid-(record|ctl|recover|etm|doctor)\\.1\\.gz$")
install(DIRECTORY ${folder}/ DESTINATION ${pages} COMPONENT recorder FILES_MATCHING REGEX ${of_recorder})
install(DIRECTORY ${folder}/ DESTINATION ${pages} COMPONENT tools FILES_MATCHING PATTERN *.1.gz REGEX ${of_recorder} EXCLUDE)
set(completions ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions)
install(FILES ${folder}/braid DESTINATION ${completions} COMPONENT recorder RENAME braid-record)
install(FILES ${folder}/braid DESTINATION ${completions} COMPONENT tools)
