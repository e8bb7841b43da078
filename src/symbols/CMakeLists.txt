pkg_check_modules(libelf REQUIRED IMPORTED_TARGET GLOBAL libelf)

braid_add_module(symbols SOURCES binaries.cpp code_layout.cpp elf_file.cpp find_function.cpp
                         loaded_module.cpp symbol_table.cpp
                 LIBRARIES braid_base fmt::fmt PkgConfig::libelf)

braid_add_module(disassembly SOURCES disassembler.cpp dwarf_file.cpp function_copies.cpp line_program.cpp line_table.cpp
                 LIBRARIES braid_symbols ${CMAKE_DL_LIBS})
# These are loaded when they are needed. Linking Capstone would double the time that braid takes to start, and libdw
# would add a tenth.
pkg_check_modules(libdw REQUIRED libdw)
pkg_check_modules(libcapstone REQUIRED capstone)
target_include_directories(braid_disassembly SYSTEM PRIVATE ${libcapstone_INCLUDE_DIRS} ${libdw_INCLUDE_DIRS})
