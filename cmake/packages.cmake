include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# braid_publish_library(TARGET AS name FILE name [PKG_CONFIG name DESCRIPTION text [INCLUDES folder] [REQUIRES name]]):
# installs TARGET as libFILE, known to CMake as braid::AS. INCLUDES is below the usual include folder.
function(braid_publish_library target)
    cmake_parse_arguments(package "" "AS;FILE;PKG_CONFIG;DESCRIPTION;INCLUDES;REQUIRES" "" ${ARGN})
    add_library(braid::${package_AS} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${package_AS} OUTPUT_NAME ${package_FILE}
                          VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    install(TARGETS ${target} EXPORT braid)
    if(package_PKG_CONFIG)
        # Paths start from the file's own place, so an installed tree can be moved.
        file(RELATIVE_PATH package_INCLUDES ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR}/${package_INCLUDES})
        set(file ${PROJECT_BINARY_DIR}/pkgconfig/${package_PKG_CONFIG}.pc)
        configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${file} @ONLY)
        install(FILES ${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
    endif()
endfunction()

function(braid_install_cmake_package)
    set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/braid)
    write_basic_package_version_file(braid-config-version.cmake COMPATIBILITY AnyNewerVersion)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/braid TYPE INCLUDE)
    install(EXPORT braid NAMESPACE braid:: FILE braid-targets.cmake DESTINATION ${folder})
    install(FILES ${PROJECT_SOURCE_DIR}/cmake/braid-config.cmake ${PROJECT_SOURCE_DIR}/cmake/braid-abi.cmake
                  ${PROJECT_BINARY_DIR}/braid-config-version.cmake DESTINATION ${folder})
endfunction()
