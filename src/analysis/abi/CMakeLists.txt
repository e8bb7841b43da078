find_package(nlohmann_json REQUIRED)

braid_add_module(abi SOURCES binary.cpp dump.cpp interface.cpp labels.cpp rules.cpp source.cpp trace.cpp tracefs.cpp
                 LIBRARIES braid_api braid_elf_events fmt::fmt nlohmann_json::nlohmann_json)
