add_executable(read-timeline read_timeline.cpp)
set_target_properties(read-timeline PROPERTIES CXX_STANDARD 17)
target_link_libraries(read-timeline PRIVATE braid::timeline)
