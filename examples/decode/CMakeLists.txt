add_executable(example-decode decode.cpp)
target_link_libraries(example-decode PRIVATE braid::coresight)
