pkg_check_modules(libelf REQUIRED IMPORTED_TARGET GLOBAL libelf)

braid_add_module(symbols SOURCES address_spaces.cpp binaries.cpp code_layout.cpp elf_file.cpp find_function.cpp
                         loaded_module.cpp symbol_table.cpp
                 LIBRARIES braid_base fmt::fmt PkgConfig::libelf)

pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw)
braid_add_module(listing SOURCES disassembler.cpp line_program.cpp line_table.cpp
                 LIBRARIES braid_symbols PkgConfig::libdw ${CMAKE_DL_LIBS})
# Capstone is loaded when it is needed, because linking it would double the time that braid takes to start.
pkg_check_modules(libcapstone REQUIRED capstone)
target_include_directories(braid_listing SYSTEM PRIVATE ${libcapstone_INCLUDE_DIRS})
