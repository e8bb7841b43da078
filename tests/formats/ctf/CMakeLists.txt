braid_add_test(ctf SOURCES corpus_test.cpp damage_test.cpp limits_test.cpp links_test.cpp types_test.cpp
               LIBRARIES braid_perf_layout braid_query)
add_dependencies(test-ctf braid example-shop)
