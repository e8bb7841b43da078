pkg_check_modules(libelf REQUIRED IMPORTED_TARGET GLOBAL libelf)

braid_add_module(symbols SOURCES address_spaces.cpp binaries.cpp elf_file.cpp find_function.cpp symbol_table.cpp
                 LIBRARIES braid_base fmt::fmt PkgConfig::libelf)
