#include <gtest/gtest.h>

#include "process/symbolizer.hpp"
#include "support/files.hpp"

namespace braid::process {
namespace {

TEST(Mappings, LaterOnesReplacePartsOfEarlierOnesAndCopiesKeepTheirOwn) {
    symbols::Binaries binaries({});
    symbols::Binary& wide = binaries.get("wide");
    wide.supply(symbols::SymbolTable({{0, 0x100, "low"}, {0x2000, 0x100, "_Z4highv"}}), 0);
    const auto budget = std::make_shared<MappingBudget>();
    {
        Mappings parent(budget);
        parent.map({0x10000, 0x13000, 0, &wide});
        const Mappings child = parent;
        EXPECT_EQ(budget->used, 1U);
        parent.map({0x11000, 0x12000, 0, &binaries.get("narrow")});
        EXPECT_EQ(Symbolizer::locate(parent, 0x10010).symbol, "low");
        EXPECT_EQ(Symbolizer::locate(parent, 0x11000).binary->path(), "narrow");
        EXPECT_EQ(Symbolizer::locate(parent, 0x12008).symbol, "high()");
        EXPECT_EQ(Symbolizer::locate(parent, 0x12008).offset, 8U);
        EXPECT_FALSE(Symbolizer::locate(parent, 0x13000).binary);
        EXPECT_EQ(Symbolizer::locate(child, 0x11000).binary, &wide);
    }
    EXPECT_EQ(budget->used, 0U);
}

TEST(Symbolizer, UndoesTheKernelsRandomPlace) {
    const test::TemporaryFolder root;
    test::write_file(root / "proc/kallsyms",
                     "1000 T _text\r\n1000 T startup\r\n\r\n1100 t schedule\r\n9000 t probe\t[module]\r\n");
    Symbolizer symbolizer({.sysroot = root.path()});
    symbols::Binary& image = symbolizer.binaries().get(symbols::kernel_path);
    symbolizer.map_kernel({0x5000, 0x6000, 0x5000, &image});
    symbolizer.map_kernel({0x9000, 0xa000, 0, &symbolizer.binaries().get("module.ko")});
    symbolizer.anchor_kernel(image, "_text", 0x5000);
    EXPECT_EQ(symbolizer.locate_in_kernel(0x5104).symbol, "schedule");
    EXPECT_EQ(symbolizer.locate_in_kernel(0x9000).symbol, "");
    symbolizer.anchor_kernel(image, "_text", 0x1000);
    EXPECT_EQ(symbolizer.locate_in_kernel(0x9000).symbol, "probe");
}

}  // namespace
}  // namespace braid::process
