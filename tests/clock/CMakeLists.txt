include(../tracer/programs/programs.cmake)
braid_add_program(timer SOURCES programs/timer.c LIBRARIES braid::trace)
braid_add_program(paced SOURCES programs/paced.c LIBRARIES braid::trace)
braid_add_program(clocks MODULE SOURCES programs/clocks.c)

braid_add_test(clock SOURCES arithmetic_test.cpp board_test.cpp LIBRARIES braid_test_recording)
