#include "abi/source.hpp"

#include "abi/dump.hpp"
#include "base/error.hpp"
#include "base/mapped_file.hpp"
#include "formats/registry.hpp"
#include "symbols/elf_file.hpp"

namespace braid::abi {
namespace {

Interface read_unsorted(const formats::Input& input) {
    if (input.is_folder) {
        std::optional<Interface> kernel = read_tracefs(input.path);
        return kernel ? std::move(*kernel) : read_trace(input);
    }
    if (symbols::ElfFile::has_magic(as_bytes(input.head))) return read_binary(input.path);
    if (input.head.starts_with("\xFF\xFE") || input.head.starts_with("\xFE\xFF"))
        throw Error(input.name + " is UTF-16 text; save a dump as UTF-8");
    if (input.head.starts_with("!<arch>"))
        throw Error(input.name + " is a static library; give a program or shared library that links it");
    const std::size_t start = input.head.find_first_not_of("\xEF\xBB\xBF \t\r\n");
    if (start != std::string::npos && input.head[start] == '{')
        return parse_dump(MappedFile(input.path).text(), input.name);
    return read_trace(input);
}

}  // namespace

Interface read_interface(const std::string& path) {
    Descriptor copy;
    Interface interface = read_unsorted(formats::examine_input(path, copy));
    interface.sort();
    return interface;
}

}  // namespace braid::abi
