#include <elf.h>
#include <gmock/gmock.h>

#include <sstream>

#include "base/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "symbols/binaries.hpp"
#include "symbols/line_table.hpp"

namespace braid::symbols {
namespace {

using test::TemporaryFolder;

TEST(ElfFile, ReadsObjectsOfOtherMachines) {
    const struct {
        std::string target;
        unsigned machine;
        unsigned word_size;
        std::endian order;
    } cases[] = {{"powerpc-linux-gnu", EM_PPC, 4, std::endian::big},
                 {"aarch64_be-linux-gnu", EM_AARCH64, 8, std::endian::big},
                 {"thumbv7-linux-gnueabihf", EM_ARM, 4, std::endian::little}};
    const TemporaryFolder folder;
    for (const auto& wanted : cases) {
        SCOPED_TRACE(wanted.target);
        const auto outcome =
            test::run({"clang-19", "-target", wanted.target, "-xc++", "-c", "-", "-o", folder / "object"},
                      "namespace shop { int sell(int id) { return id + 1; } }");
        ASSERT_EQ(outcome.status, 0) << outcome.errors;
        const ElfFile file(folder / "object");
        EXPECT_EQ(file.machine(), wanted.machine);
        EXPECT_EQ(file.word_size(), wanted.word_size);
        EXPECT_EQ(file.byte_order(), wanted.order);
        const SymbolTable table(file);
        const Symbol* symbol = table.find(0);
        ASSERT_TRUE(symbol);
        EXPECT_EQ(table.name(*symbol), "shop::sell(int)");
        EXPECT_EQ(symbol->size, file.find_section(".text")->bytes.size());
        EXPECT_FALSE(table.find(symbol->size));
    }
}

TEST(ElfFile, AgreesWithReadelf) {
    const auto path = test::build_path("tests/symbols/test-symbols");
    const ElfFile file(path);
    ASSERT_FALSE(file.build_id().empty());
    EXPECT_THAT(test::run({"readelf", "-n", path}).output,
                testing::HasSubstr("Build ID: " + file.build_id() + "\n"));
    const Section& text = *file.find_section(".text");
    EXPECT_EQ(file.bytes_at(text.address).data(), text.bytes.data());
    EXPECT_EQ(file.address_of(text.bytes.data() - file.bytes().data()), text.address);
}

TEST(ElfFile, RefusesWhatIsNoElfFile) {
    const TemporaryFolder folder;
    test::write_file(folder / "text", "words");
    for (const auto& path : {folder / "text", folder / "missing", folder.path()}) {
        EXPECT_THROW(ElfFile{path}, Error) << path;
    }
}

TEST(Binaries, UsesOurFileForAnotherMachineOnlyIfTheBuildIdMatches) {
    const auto path = test::build_path("tests/symbols/test-symbols");
    Binaries binaries({.hostname = "another machine"});
    EXPECT_FALSE(binaries.get(path).file());
    EXPECT_FALSE(binaries.get(path, "abcdef").file());
    EXPECT_TRUE(binaries.get(path, ElfFile(path).build_id()).file());
}

/// Builds `app` from C, and runs `then` beside it.
void build_program(const TemporaryFolder& folder, const std::string& source, const std::string& options,
                   const std::string& then = "true") {
    test::write_file(folder / "app.c", source);
    const auto outcome =
        test::run({"sh", "-ec", "cd \"$0\"; gcc -g app.c -o app " + options + "; " + then, folder.path()});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
}

TEST(LineTable, LeavesOutWhatTheLinkerDroppedAndAgreesWithAddr2line) {
    std::string source =
        "volatile int sum;\nint main(void) {\n  sum = 1;\n  return sum;\n}\nvoid dead(void) {\n";
    for (int line = 0; line < 600; ++line) {
        source += "  sum += 3;\n";
    }
    for (const char* options : {"-gdwarf-3", "-gdwarf-4 -O2", "-gdwarf-5 -gz"}) {
        const TemporaryFolder folder;
        build_program(folder, source + "}\n",
                      std::string("-pie -ffunction-sections -Wl,--gc-sections ") + options);
        const ElfFile file(folder / "app");
        const LineTable table(file);
        ASSERT_GE(table.rows().size(), 3U) << options;
        for (const LineTable::Row& row : table.rows()) {
            EXPECT_LE(row.line, 5U) << options;
        }
        build_program(folder, source + "}\n", options);
        const ElfFile whole(folder / "app");
        const LineTable lines(whole);
        test::Command command = {"addr2line", "-e", folder / "app"};
        std::string expected;
        for (const LineTable::Row& row : lines.rows()) {
            if (row.start == row.end) continue;
            command.push_back((std::ostringstream() << std::hex << row.start).str());
            expected += *row.path + ":" + std::to_string(row.line) + "\n";
        }
        EXPECT_GT(command.size(), 600U);
        EXPECT_EQ(test::run(command).output, expected) << options;
    }
}

TEST(Binaries, TakeCodeFromTheProgramAndLinesFromItsDebugFile) {
    const TemporaryFolder folder;
    build_program(folder, "int main(void) { return 0; }", "",
                  "mkdir .debug; objcopy --only-keep-debug app .debug/app.dbg; strip app -o bare; "
                  "objcopy --add-gnu-debuglink=.debug/app.dbg bare linked");
    const std::string id = ElfFile(folder / "app").build_id();
    const std::string debug = folder / ".debug/app.dbg";
    const std::pair<std::string, std::vector<std::string>> cases[] = {
        {"bare", {debug}}, {"bare", {folder / "bare", debug}}, {"linked", {}}};
    for (const auto& [name, given] : cases) {
        Binaries binaries({.files = given});
        Binary& binary = binaries.get(folder / name, id);
        ASSERT_TRUE(binary.file());
        EXPECT_EQ(binary.file()->path(), folder / name);
        EXPECT_EQ(binary.debug_file()->path(), debug);
        EXPECT_TRUE(binary.symbols().address_of("main"));
    }
}

TEST(Binaries, SayWhyAGivenKernelIsNotUsed) {
    const TemporaryFolder folder;
    test::write_file(folder / "Image", "not ELF");
    std::string said;
    Binaries binaries({.sysroot = folder.path(),
                       .warn = [&](const std::string& text) { said += text; },
                       .vmlinux = folder / "Image"});
    EXPECT_FALSE(binaries.get(kernel_path).file());
    EXPECT_THAT(said, testing::HasSubstr("--vmlinux is not used"));
}

TEST(SymbolTable, PrefersTheShorterOfTwoAliases) {
    EXPECT_EQ(SymbolTable({{16, 8, "cfree"}, {16, 8, "free"}, {16, 8, "__free"}}).find(16)->linker_name,
              "free");
}

}  // namespace
}  // namespace braid::symbols
