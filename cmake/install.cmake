# What is installed belongs to a component, which is also a Debian package: see debian.cmake.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(BRAID_CMAKE_FOLDER ${CMAKE_INSTALL_LIBDIR}/cmake/braid)

# braid_limit_exports(TARGET [SCRIPT]): hidden visibility alone lets the standard library's templates out.
function(braid_limit_exports target)
    set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    if(ARGN)
        cmake_path(ABSOLUTE_PATH ARGN OUTPUT_VARIABLE script)
    endif()
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL -Wl,--version-script=${script})
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
endfunction()

# braid_publish_library(TARGET AS name FILE name COMPONENT name
#                       [PKG_CONFIG name DESCRIPTION text [INCLUDES folder] [REQUIRES name]]):
# installs TARGET as libFILE, known to CMake as braid::AS. What only a build needs goes to COMPONENT-dev.
# INCLUDES is below the usual include folder.
function(braid_publish_library target)
    cmake_parse_arguments(library "" "AS;FILE;COMPONENT;PKG_CONFIG;DESCRIPTION;INCLUDES;REQUIRES" "" ${ARGN})
    add_library(braid::${library_AS} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${library_AS} OUTPUT_NAME ${library_FILE}
                          VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    if(NOT PROJECT_IS_TOP_LEVEL)
        # As when installed, a user's warning flags do not apply to the headers.
        set_target_properties(${target} PROPERTIES SYSTEM ON)
    endif()
    get_target_property(type ${target} TYPE)
    if(type STREQUAL SHARED_LIBRARY)
        set_property(GLOBAL APPEND PROPERTY BRAID_SONAMES_${library_COMPONENT} lib${library_FILE})
    endif()
    if(NOT BRAID_INSTALL)
        return()
    endif()

    set(development ${library_COMPONENT}-dev)
    install(TARGETS ${target} EXPORT ${library_COMPONENT} ARCHIVE COMPONENT ${development}
            LIBRARY COMPONENT ${library_COMPONENT} NAMELINK_COMPONENT ${development})
    if(library_PKG_CONFIG)
        # Paths start from the file's own place, so an installed tree can be moved.
        file(RELATIVE_PATH library_INCLUDES ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR}/${library_INCLUDES})
        set(file ${PROJECT_BINARY_DIR}/pkgconfig/${library_PKG_CONFIG}.pc)
        configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${file} @ONLY)
        install(FILES ${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${development})
    endif()
endfunction()

# braid_install_interface(COMPONENT header-or-folder...): its headers, and its part of the CMake package.
function(braid_install_interface component)
    foreach(name ${ARGN})
        set(path ${PROJECT_SOURCE_DIR}/include/braid/${name})
        set(kind FILES)
        if(IS_DIRECTORY ${path})
            set(kind DIRECTORY)
        endif()
        install(${kind} ${path} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/braid COMPONENT ${component}-dev)
    endforeach()
    if(NOT component STREQUAL common)
        install(EXPORT ${component} NAMESPACE braid:: FILE braid-${component}.cmake DESTINATION ${BRAID_CMAKE_FOLDER}
                COMPONENT ${component}-dev)
    endif()
endfunction()

function(braid_install_interfaces)
    braid_install_interface(common error.hpp version.h)
    braid_install_interface(tracer trace.h detail ports)
    if(TARGET braid::coresight)
        braid_install_interface(coresight coresight.hpp coresight)
    endif()
    if(TARGET braid::timeline)
        braid_install_interface(timeline binding.hpp timeline.h timeline.hpp)
    endif()
    write_basic_package_version_file(braid-config-version.cmake COMPATIBILITY SameMajorVersion)
    install(FILES cmake/braid-config.cmake cmake/braid-abi.cmake ${PROJECT_BINARY_DIR}/braid-config-version.cmake
            DESTINATION ${BRAID_CMAKE_FOLDER} COMPONENT common-dev)
endfunction()
