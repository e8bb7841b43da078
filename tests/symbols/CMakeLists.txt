braid_add_test(symbols SOURCES symbols_test.cpp LIBRARIES braid_disassembly)
