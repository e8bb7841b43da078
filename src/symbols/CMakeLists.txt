pkg_check_modules(libelf REQUIRED IMPORTED_TARGET GLOBAL libelf)

braid_add_module(symbols SOURCES address_spaces.cpp binaries.cpp code_layout.cpp elf_file.cpp find_function.cpp
                         symbol_table.cpp
                 LIBRARIES braid_base fmt::fmt PkgConfig::libelf)

pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw)
pkg_check_modules(libcapstone REQUIRED IMPORTED_TARGET GLOBAL capstone)
braid_add_module(listing SOURCES disassembler.cpp line_table.cpp
                 LIBRARIES braid_symbols PkgConfig::libdw PkgConfig::libcapstone)
