add_executable(ping-pong EXCLUDE_FROM_ALL ping_pong.c)
target_link_libraries(ping-pong PRIVATE Threads::Threads)

target_sources(braid-bench PRIVATE waits_bench.cpp)
add_dependencies(braid-bench ping-pong)
