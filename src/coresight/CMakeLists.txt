add_library(braid_coresight STATIC
    chunker.cpp config.cpp decoder.cpp element.cpp memory.cpp parallel.cpp source_decoder.cpp
    etm3/decoder.cpp etm3/fields.cpp etm4/decoder.cpp etm4/parser.cpp itm/decoder.cpp itm/parser.cpp
    ptm/decoder.cpp stm/decoder.cpp stm/parser.cpp
    follower/arena.cpp follower/code.cpp follower/follower.cpp follower/path.cpp follower/workspace.cpp
    frames/alignment.cpp frames/kernel.cpp frames/unpacker.cpp
    isa/classify.cpp)
target_include_directories(braid_coresight PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(braid_coresight PRIVATE -fno-semantic-interposition)
if(CMAKE_BUILD_TYPE STREQUAL Release)
    target_compile_options(braid_coresight PRIVATE -O3 -falign-loops=32)
endif()
target_compile_features(braid_coresight PUBLIC cxx_std_20)
target_link_libraries(braid_coresight PUBLIC -pthread)
braid_publish_library(braid_coresight AS coresight_static FILE braid-coresight COMPONENT coresight)

add_library(braid_coresight_library SHARED $<TARGET_OBJECTS:braid_coresight>)
set_target_properties(braid_coresight_library PROPERTIES LINKER_LANGUAGE CXX)
target_compile_features(braid_coresight_library INTERFACE cxx_std_20)
target_link_libraries(braid_coresight_library PRIVATE -pthread)
target_link_options(braid_coresight_library PRIVATE LINKER:-Bsymbolic-functions)
add_dependencies(braid_coresight_library braid_coresight)
braid_limit_exports(braid_coresight_library)
braid_publish_library(braid_coresight_library AS coresight FILE braid-coresight COMPONENT coresight
                      PKG_CONFIG braid-coresight DESCRIPTION "Decoder for Arm CoreSight trace")
