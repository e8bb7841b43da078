add_executable(example-shop shop.cpp)
target_link_libraries(example-shop PRIVATE braid::trace Threads::Threads)
