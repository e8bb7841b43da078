#include <random>

#include "stacks/folded.hpp"
#include "symbols/unwind/unwind_table.hpp"

namespace braid::test {
namespace {

std::size_t count_known_rules(const std::string& path, const symbols::Architecture& architecture) {
    const symbols::ElfFile file(path);
    symbols::UnwindTable table(file, [&] { return &file; });
    const Bytes code = file.find_section(".text")->bytes;
    const auto start = static_cast<std::size_t>(code.data() - file.bytes().data());
    std::size_t known = 0;
    for (std::size_t offset = start; offset < start + code.size(); offset += 14) {
        known +=
            table.rule_at(offset, offset % 4 == 0, architecture).kind != symbols::FrameRule::Kind::unknown;
    }
    return known;
}

TEST(UnwindTables, MayHoldAnyBytes) {
    SKIP_WITHOUT_PROGRAM("arm-linux-gnueabihf-gcc");
    const TemporaryFolder folder;
    for (const bool is_arm : {true, false}) {
        compile(folder.path(), std::string(is_arm ? "arm-linux-gnueabihf-gcc " : "aarch64-linux-gnu-gcc ") +
                                   "-D_GNU_SOURCE -O2 -funwind-tables -o app " +
                                   source_path("tests/stacks/programs/self_sampler.c"));
        const auto& architecture = *symbols::Architecture::find(
            "aarch64", is_arm ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
        const symbols::ElfFile sound(folder / "app");
        const std::size_t known = count_known_rules(sound.path(), architecture);
        std::size_t harmed = 0;
        std::mt19937 random(1);
        for (int round = 0; round < 300; ++round) {
            std::string bytes(as_text(sound.bytes()));
            for (const symbols::Section& section : sound.sections()) {
                if (!section.name.starts_with(".ARM.ex") && !section.name.starts_with(".eh_frame")) continue;
                for (int change = 0; change < 3 && !section.bytes.empty(); ++change) {
                    bytes[section.bytes.data() - sound.bytes().data() + random() % section.bytes.size()] =
                        static_cast<char>(random());
                }
            }
            write_file(folder / "damaged", bytes);
            harmed += count_known_rules(folder / "damaged", architecture) < known;
        }
        EXPECT_GT(harmed, 10U);
    }
}

}  // namespace
}  // namespace braid::test
