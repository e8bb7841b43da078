// Mangled names, the bounds of symbols, and the files that hold names.

#include "base/append_bytes.hpp"
#include "kernel_abi/jit_files.hpp"
#include "names/sampled.hpp"
#include "symbols/binaries.hpp"
#include "symbols/kept_names.hpp"

namespace braid::test {

TEST(Demangling, AgreesWithBinutils) {
    const auto expect_as_cppfilt = [](const std::string& name, const std::string& style,
                                      symbols::Languages languages = {}) {
        const std::string plain =
            split_lines(run({"c++filt", "--no-verbose", "-s", style, name}).output).at(0);
        EXPECT_NE(plain, name);
        EXPECT_EQ(symbols::demangle(name, languages), plain);
    };
    expect_as_cppfilt("_ZN4shop4Till5countEi", "gnu-v3");
    expect_as_cppfilt("_ZN4shop4Till5countEi.cold", "gnu-v3");
    expect_as_cppfilt("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h1c2d3e4f5a6b7c8dE", "rust");
    expect_as_cppfilt("_RNvNtCs1234_4shop4till5count", "rust");
    expect_as_cppfilt("_D4shop4till5countFiZv", "dlang");
    expect_as_cppfilt("shop__till__count", "gnat", {.ada = true});
    expect_as_cppfilt("_ZN4java4lang6String6lengthEJiv", "java", {.java = true});
    EXPECT_EQ(symbols::demangle("_ZN4shop4openEv@@SHOP_1"), "shop::open()@@SHOP_1");
    for (const char* name : {"f", "_DYNAMIC", "_R", "_Z", "sqlite3__open", "_ada_X", ""}) {
        EXPECT_EQ(symbols::demangle(name), name);
    }
    EXPECT_EQ(symbols::demangle("Not__Ada", {.ada = true}), "Not__Ada");
}

/// A library, whose functions are found by what a copy with all its symbols says.
struct Library : Sampled {
    Library(const std::string& source, const std::string& stripping)
        : whole(build(source, "-O1 -shared -fPIC -fno-toplevel-reorder")), known(whole) {
        shell(stripping);
    }

    std::string name_at(const std::string& function, std::uint64_t offset = 0) {
        return std::string(
            binaries.get(*this / "stripped").function_at(known.address_of(function).value() + offset).name);
    }

    symbols::ElfFile whole;
    symbols::SymbolTable known;
    symbols::Binaries binaries{{}};
};

TEST(SymbolBounds, NoneCoversTheStrippedFunctionAfterIt) {
    const std::string source = R"(int exported(int x) { return x + 1; }
        static __attribute__((noinline)) int after_sized(int x) { return x * 3; }
        __asm__(".globl sizeless; .type sizeless, %function; sizeless: .cfi_startproc; nop; nop; ret; .cfi_endproc");
        static __attribute__((noinline)) int after_sizeless(int x) { return x * 5; }
        __asm__(".globl bare; bare: nop; ret");
        static __attribute__((noinline)) int after_bare(int x) { return x * 7; }
        int user(int x) { return after_sized(x) + after_sizeless(x) + after_bare(x); })";
    for (const char* stripping : {"strip app -o stripped", "strip -x app -o stripped"}) {
        Library library(source, stripping);
        EXPECT_EQ(library.name_at("exported", 1), "exported");
        EXPECT_EQ(library.name_at("sizeless", 2), "sizeless");
        EXPECT_EQ(library.name_at("bare"), "bare");
        for (const char* hidden : {"after_sized", "after_sizeless", "after_bare"}) {
            EXPECT_EQ(library.name_at(hidden), "") << hidden << " after " << stripping;
        }
    }
}

TEST(SymbolBounds, StubsAreNamedAsByObjdump) {
    for (const std::string flags : {"", "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld"}) {
        const Sampled sampled;
        const std::string app = sampled.build(R"(#include <stdlib.h>
            #include <unistd.h>
            void* volatile taken;
            int main(void) { taken = (void*)rand; return getpid() + rand() + getuid(); })",
                                              "-O1 -Wno-pedantic " + flags);
        symbols::Binaries binaries({});
        symbols::Binary& binary = binaries.get(app);
        std::size_t count = 0;
        for (const std::string& line : split_lines(run({"objdump", "-d", app}).output)) {
            if (!line.ends_with("@plt>:")) continue;
            const std::string name = line.substr(line.find('<') + 1, line.size() - line.find('<') - 3);
            EXPECT_EQ(binary.function_at(std::stoull(line, nullptr, 16) + 4).name, name) << flags;
            ++count;
        }
        EXPECT_GE(count, 3U);
        EXPECT_EQ(binary.function_at(binary.file()->find_section(".plt")->address).name, "") << flags;
    }
}

TEST(SymbolBounds, AnEntryOfTheVdsoThatOnlyJumpsNamesItsBody) {
    Library library(R"(__asm__("body: .cfi_startproc; nop; ret; .cfi_endproc;"
                               ".globl entry; .type entry, %function; entry: .byte 0xe9; .long body - . - 4; .size entry, 5");)",
                    "strip app -o stripped; cp stripped '[vdso]'");
    EXPECT_EQ(library.name_at("body"), "");
    symbols::Binaries binaries({.sysroot = library.path()});
    EXPECT_EQ(binaries.get("[vdso]").function_at(library.known.address_of("body").value()).name, "entry");
}

TEST(SymbolBounds, AKeptKernelFunctionEndsAtItsMark) {
    const auto table = symbols::SymbolTable::from_kallsyms(
        "1000 T first\n1040 - end\n2040 - end\n2000 t last\n1040 t next\n1080 - end\n");
    EXPECT_EQ(table.find(0x103f)->linker_name, "first");
    EXPECT_EQ(table.find(0x1040)->linker_name, "next");
    EXPECT_EQ(table.find(0x1080), nullptr);
    EXPECT_EQ(table.find(0x2040), nullptr);
}

TEST(NameFiles, AMapMayComeInPiecesAndHaveBadLines) {
    kernel_abi::JitParser parser(kernel_abi::JitParser::Format::perf_map);
    EXPECT_THAT(parser.feed("nonsense\n10 0 empty\nffffffffffffffff 2 wraps\n0x1000 0x2"),
                testing::IsEmpty());
    const auto functions = parser.feed("0 void run(int, int)\r\n2000 8 unfinished");
    ASSERT_EQ(functions.size(), 1U);
    EXPECT_EQ(std::tuple(functions[0].start, functions[0].size, functions[0].name),
              std::tuple(0x1000U, 0x20U, "void run(int, int)"));
}

TEST(NameFiles, ADumpsCodeKeepsItsNameWhenItMoves) {
    std::string dump;
    append_raw(dump, std::to_array<std::uint32_t>({0x4A695444, 1, 40, 0, 0, 7, 0, 0, 0, 0, 0, 60}));
    append_raw(dump, std::to_array<std::uint64_t>({100, 0, 0x1000, 0x1000, 16, 5}));
    dump.append("run", 4);
    append_raw(dump, std::to_array<std::uint32_t>({1, 64}));
    append_raw(dump, std::to_array<std::uint64_t>({200, 0, 0x3000, 0x1000, 0x3000, 16, 5}));
    kernel_abi::JitParser parser(kernel_abi::JitParser::Format::jitdump);
    std::vector<kernel_abi::JitFunction> functions;
    for (const char byte : dump + std::string(64, '\0')) {
        std::ranges::move(parser.feed({&byte, 1}), std::back_inserter(functions));
    }
    ASSERT_EQ(functions.size(), 2U);
    EXPECT_EQ(std::tuple(functions[1].start, functions[1].name, *functions[1].time),
              std::tuple(0x3000U, "run", 200U));
}

TEST(NameFiles, KeptNamesLeaveOutAnUnfinishedLine) {
    const symbols::KeptNames kept(
        "segment 0 2000 400000\nfunction 401000 10 whole\nat zz 1\nat 401000 9\nfunction 401010 10 cu");
    EXPECT_EQ(kept.function_at(kept.address_of(0x100f).value()).name, "whole");
    EXPECT_EQ(kept.function_at(0x401010).name, "");
    EXPECT_THAT(kept.inlined_at(0x401000), testing::IsEmpty());
}

}  // namespace braid::test
