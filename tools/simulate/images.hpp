#pragma once

#include <deque>

#include "simulate/listing.hpp"
#include "symbols/elf_file.hpp"

namespace braid::simulate {

/// Works out which file each executable mapping shows. QEMU's log has only its descriptor.
class Images {
public:
    Images(const std::string& program, std::string sysroot);

    /// The program named this path in a system call.
    void mention(std::string_view path);

    /// Fills in the path and build ID; false if no ELF file is known to have code at that offset.
    bool identify(Mapping& mapping);

    /// Whether a file holds this code where it ran.
    bool hold(const Listing& listing) const;

private:
    bool try_file(const std::string& path, Mapping& mapping);
    std::string resolve(const std::string& path) const;

    std::string sysroot_;
    unsigned machine_ = 0;
    /// The program and its interpreter, which QEMU itself maps.
    std::deque<std::string> first_files_;
    std::deque<std::string> mentioned_;
    std::deque<std::pair<Mapping, symbols::ElfFile>> mapped_;
};

}  // namespace braid::simulate
