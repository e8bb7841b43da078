#include "coresight/samples.hpp"
#include "firmware/itm_writer.hpp"
#include "firmware/program.hpp"
#include "formats/capture/open.hpp"
#include "fuzz/model.hpp"
#include "fuzz/target.hpp"
#include "support/files.hpp"
#include "symbols/elf_file.hpp"

namespace braid::fuzz {
namespace {

/// Names the samples and the exceptions of a fixed buffer.
void run_program(Bytes program) {
    formats::Context context{{}, timeline::Warnings({})};
    context.options.capture.protocols = {"itm"};
    context.options.images = {scratch_file("program", program)};
    const std::string trace = test::ItmWriter().sync().sample(0x100).enter(17).after(9).leave(17).bytes;
    analyse(capture::open_buffer({scratch_file("buffer", as_bytes(trace)), "buffer"}, context), context);
}

/// An ELF file, or a byte that chooses the options and then a buffer.
void run_buffer(Bytes input) {
    if (input.empty()) return;
    if (symbols::ElfFile::has_magic(input)) return run_program(input);
    const unsigned choices = input[0];
    formats::Context context{{}, timeline::Warnings({})};
    context.options.capture = {.framing = choices & 1 ? "aligned" : "none",
                               .core = choices & 2 ? "cortex-m7" : "cortex-m4",
                               .frequency = choices & 4 ? 3U : 0U};
    if (choices & 8)
        context.options.images = {scratch_file("code", coresight::samples::a64_program()) + "@0x2000"};
    const std::string path = scratch_file("buffer", input.subspan(1));
    analyse(capture::open_buffer({path, "buffer"}, context), context);
}

Seeds buffer_seeds() {
    using namespace coresight;
    std::mt19937 random(1);
    const std::string itm = test::busy_itm_trace(300);
    const std::string untimed =
        test::ItmWriter().enter(15).text(1, "words\n", 4).overflow().global_timestamp(9).leave(15).bytes;
    Seeds seeds = {'\0' + itm, '\4' + untimed};
    for (const int choices : {1, 3, 9, 11}) {
        const Config config = Config::for_core(choices & 2 ? "cortex-m7" : "cortex-m4").value_or(Config());
        const samples::Data etm = samples::random_trace(config, 200, random);
        seeds.push_back(static_cast<char>(choices - 1) + std::string(as_text(etm)));
        seeds.push_back(static_cast<char>(choices) +
                        std::string(as_text(samples::frame({{1, {itm.begin(), itm.end()}}, {2, etm}}))));
    }
    if (const auto program = test::link_cortex_m_program(scratch_folder(), "0"))
        seeds.push_back(test::read_file(*program));
    return seeds;
}

const Target buffer_target("buffer", run_buffer, buffer_seeds);

}  // namespace
}  // namespace braid::fuzz
