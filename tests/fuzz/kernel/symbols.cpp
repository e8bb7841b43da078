#include "execution/capture.hpp"
#include "execution/module.hpp"
#include "fuzz/target.hpp"
#include "symbols/line_program.hpp"
#include "symbols/line_table.hpp"

namespace braid::fuzz {
namespace {

constexpr std::size_t most_lookups = 64;

void look_up_symbols(const symbols::SymbolTable& table) {
    for (const symbols::Symbol& symbol :
         std::span(table.all()).first(std::min(table.all().size(), most_lookups))) {
        require(symbol.size == 0 || table.find(symbol.address) == &symbol,
                "a symbol is found at its address");
        require(table.address_of(symbol.linker_name).has_value(), "a symbol is found by its name");
        table.name(symbol);
    }
}

void look_up_functions(execution::Module& module) {
    std::uint64_t address = 0;
    for (std::size_t count = 0; count < most_lookups; ++count) {
        require(module.function_called_at(address).home != nullptr, "each function has a home");
        address = module.function_at(address).end;
    }
}

void read_elf_symbols(Bytes input) {
    const std::string path = scratch_file("elf", input);
    const symbols::ElfFile file(path);
    file.build_id();
    look_up_symbols(symbols::SymbolTable(file));
    const symbols::LineTable lines(file);
    for (const symbols::LineTable::Row& row : lines.rows()) {
        lines.find(row.start);
    }

    symbols::Binaries binaries({.sysroot = scratch_folder()});
    symbols::Binary& binary = binaries.get("/elf");
    // A file of debugging information alone is not taken for code.
    if (!binary.debug_file()) return;
    execution::Module program(&binary);
    look_up_functions(program);

    constexpr std::uint64_t base = 0x10000;
    binary.supply(symbols::SymbolTable({{base + 0x40, 4, "read_device"}, {base, 1, ".text"}}), base);
    execution::Module in_kernel(&binary);
    const symbols::LoadedModule& loaded =
        in_kernel.load(base, [](std::string_view name) { return name.size() << 12; });
    std::uint64_t offset = 0;
    for (std::size_t count = 0; count < most_lookups; ++count) {
        const auto [start, end, code] = loaded.around(offset);
        require(start <= offset && offset < end, "a module's code is found around its offset");
        require(code.empty() || code.size() == end - start, "readable code fills its bounds");
        offset = end;
    }
    look_up_functions(in_kernel);
}

/// The first byte tells an ELF file from a bare line program, and that from the text of kallsyms.
void read_symbols(Bytes input) {
    if (symbols::ElfFile::has_magic(input)) return read_elf_symbols(input);
    if (as_text(input).starts_with('L')) {
        symbols::run_line_program(ByteReader(input.subspan(1)));
    } else {
        look_up_symbols(symbols::SymbolTable::from_kallsyms(as_text(input)));
    }
}

Seeds symbols_seeds() {
    const std::string program = test::build_path("tests/fuzz/kernel/program");
    Seeds seeds = {
        test::read_file(program), test::read_file(program + "-old"),
        "L" + std::string(as_text(symbols::ElfFile(program).find_section(".debug_line")->bytes)),
        "1000 T _text\r\n1000 W startup\n1100 t _ZN3tea5steepEi\n0 A size\n9000 t probe\t[module]\n"};
    if (!test::has_flow_programs()) return seeds;
    for (const char* name : {"program", "device.ko", "plt.ko"}) {
        seeds.push_back(test::read_file(test::flow_program(name)));
    }
    return seeds;
}

const Target symbol_sources("symbols", read_symbols, symbols_seeds);

}  // namespace
}  // namespace braid::fuzz
