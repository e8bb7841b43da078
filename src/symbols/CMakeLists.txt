pkg_check_modules(libelf REQUIRED IMPORTED_TARGET GLOBAL libelf)

braid_add_module(symbols SOURCES elf_file.cpp symbol_table.cpp
                 LIBRARIES braid_base fmt::fmt PkgConfig::libelf)
