#pragma once

#include <memory>
#include <unordered_map>

#include "base/bytes.hpp"

struct pt_insn_decoder;

namespace braid::perf::intel_pt {

/// x86 instructions up to and including a branch. Nothing in it depends on where they are loaded.
struct Block {
    enum class Ending : std::uint8_t {
        none,  ///< The code ends, or is no instruction
        conditional,
        jump,
        call,
        indirect_jump,
        indirect_call,
        function_return,
        far_call,  ///< A system call or software interrupt
        far_return,
        far_jump,
    };

    std::uint32_t length = 0;
    std::uint32_t count = 0;
    std::int32_t displacement = 0;  ///< Of a direct branch, from the block's end
    std::uint8_t last_size = 0;
    Ending ending = Ending::none;
};

/// The blocks of one execution mode, each decoded once and known by the place of its bytes.
class Code {
public:
    explicit Code(bool is_64_bit);
    Code(const Code&) = delete;
    Code& operator=(const Code&) = delete;

    /// `code` must not be empty, and must outlive this.
    const Block& block_at(Bytes code) {
        auto& [place, block] = recent_[reinterpret_cast<std::uintptr_t>(code.data()) % std::size(recent_)];
        if (place != code.data()) {
            block = find(code);
            place = code.data();
        }
        return block;
    }

    Block decode(Bytes code);

private:
    const Block& find(Bytes code);

    /// libipt lends its instruction decoder only to a trace, so this one starts execution at `code_`.
    std::uint8_t trace_[32]{};
    Bytes code_;
    std::unique_ptr<pt_insn_decoder, void (*)(pt_insn_decoder*)> decoder_;
    std::unordered_map<const std::uint8_t*, Block> blocks_;
    std::pair<const std::uint8_t*, Block> recent_[4096]{};
};

}  // namespace braid::perf::intel_pt
