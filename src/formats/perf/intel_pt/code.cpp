#include "formats/perf/intel_pt/code.hpp"

#include <intel-pt.h>

#include <algorithm>

namespace braid::perf::intel_pt {
namespace {

using Ending = Block::Ending;

/// The first byte after the legacy prefixes and REX.
std::uint8_t opcode_of(const pt_insn& instruction) {
    constexpr std::string_view prefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    return *std::find_if(instruction.raw, instruction.raw + instruction.size - 1, [&](std::uint8_t byte) {
        return byte >> 4 != 4 && prefixes.find(static_cast<char>(byte)) == prefixes.npos;
    });
}

void end_with(const pt_insn& branch, Block& block) {
    const std::uint8_t opcode = opcode_of(branch);
    const bool is_indirect = opcode == 0xff;
    switch (branch.iclass) {
        case ptic_cond_jump:
            block.ending = Ending::conditional;
            break;
        case ptic_jump:
            block.ending = is_indirect ? Ending::indirect_jump : Ending::jump;
            break;
        case ptic_call:
            block.ending = is_indirect ? Ending::indirect_call : Ending::call;
            break;
        case ptic_return:
            block.ending = Ending::function_return;
            break;
        case ptic_far_call:
            block.ending = Ending::far_call;
            break;
        case ptic_far_return:
            block.ending = Ending::far_return;
            break;
        default:
            block.ending = Ending::far_jump;
    }
    if (block.ending > Ending::call) return;
    const std::uint8_t* const end = branch.raw + branch.size;
    const bool is_long = (opcode == 0x0f || opcode == 0xe8 || opcode == 0xe9) && branch.size >= 5;
    block.displacement = is_long ? load<std::int32_t>(end - 4) : load<std::int8_t>(end - 1);
}

}  // namespace

Code::Code(bool is_64_bit) : decoder_(nullptr, pt_insn_free_decoder) {
    // PSB; MODE.Exec; FUP 0; PSBEND; and a TNT, so that the trace does not end there.
    const std::uint8_t packets[] = {0x99, std::uint8_t(is_64_bit ? 1 : 2), 0x7d, 0, 0, 0, 0, 0, 0, 0x02, 0x23,
                                    0x04};
    for (std::size_t index = 0; index < 16; ++index) {
        trace_[index] = index % 2 ? 0x82 : 0x02;
    }
    std::ranges::copy(packets, trace_ + 16);
    const pt_config config = {.size = sizeof config, .begin = trace_, .end = std::end(trace_)};
    decoder_.reset(pt_insn_alloc_decoder(&config));
    if (!decoder_) throw std::bad_alloc();
    const auto read = [](std::uint8_t* buffer, std::size_t size, const pt_asid*, std::uint64_t address,
                         void* context) {
        const Bytes code = *static_cast<const Bytes*>(context);
        if (address >= code.size()) return -int{pte_nomap};
        size = std::min<std::size_t>(size, code.size() - address);
        std::memcpy(buffer, &code[address], size);
        return static_cast<int>(size);
    };
    pt_image_set_callback(pt_insn_get_image(decoder_.get()), read, &code_);
}

Block Code::decode(Bytes code) {
    constexpr std::size_t longest_block = 1 << 18;
    code_ = code.first(std::min(code.size(), longest_block));
    Block block;
    for (int status = pt_insn_sync_set(decoder_.get(), 0); status >= 0 && block.ending == Ending::none;) {
        if (status & pts_event_pending) {
            pt_event ignored;
            status = pt_insn_event(decoder_.get(), &ignored, sizeof ignored);
            continue;
        }
        pt_insn instruction{};
        status = pt_insn_next(decoder_.get(), &instruction, sizeof instruction);
        if (instruction.iclass == ptic_error) break;
        block.length += block.last_size = instruction.size;
        ++block.count;
        if (instruction.iclass != ptic_other && instruction.iclass != ptic_ptwrite)
            end_with(instruction, block);
    }
    return block;
}

const Block& Code::find(Bytes code) {
    const auto [entry, is_new] = blocks_.try_emplace(code.data());
    if (is_new) entry->second = decode(code);
    return entry->second;
}

}  // namespace braid::perf::intel_pt
