// Tells branches from the text of QEMU's disassembly, never from their encoding.

#include "simulate/listing.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace braid::simulate {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

bool is_condition(std::string_view text) {
    return is_one_of(text, {"eq", "ne", "hs", "cs", "lo", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge",
                            "lt", "gt", "le"});
}

/// Whether `mnemonic` is one of `roots`, with or without a condition.
bool matches(std::string_view mnemonic, std::initializer_list<std::string_view> roots, Block& block) {
    if (is_one_of(mnemonic, roots)) return true;
    const std::size_t cut = std::max<std::size_t>(mnemonic.size(), 2) - 2;
    return block.conditional =
               is_one_of(mnemonic.substr(0, cut), roots) && is_condition(mnemonic.substr(cut));
}

void end_with_branch(Block& block, std::string_view operands) {
    const std::size_t mark = operands.rfind('#');
    block.ending = mark == operands.npos ? Ending::indirect_branch : Ending::direct_branch;
    if (mark != operands.npos) block.target = number_after(operands.substr(mark), "#");
}

void classify_64_bit(std::string_view mnemonic, std::string_view operands, Block& block) {
    block.conditional = mnemonic.starts_with("b.") || is_one_of(mnemonic, {"cbz", "cbnz", "tbz", "tbnz"});
    block.links = is_one_of(mnemonic, {"bl", "blr"});
    if (block.conditional || block.links || is_one_of(mnemonic, {"b", "br", "ret"}))
        end_with_branch(block, operands);
}

void classify_32_bit(std::string_view mnemonic, std::string_view operands, Block& block) {
    mnemonic = mnemonic.substr(0, mnemonic.find('.'));
    block.links = matches(mnemonic, {"bl", "blx"}, block);
    if (block.links || matches(mnemonic, {"b", "bx"}, block)) return end_with_branch(block, operands);
    if (is_one_of(mnemonic, {"cbz", "cbnz"})) {
        block.conditional = true;
        return end_with_branch(block, operands);
    }
    const bool writes_pc = matches(mnemonic, {"tbb", "tbh"}, block) ||
                           (operands.find("pc}") != operands.npos &&
                            matches(mnemonic, {"pop", "ldm", "ldmib", "ldmda", "ldmdb"}, block)) ||
                           (operands.starts_with("pc,") &&
                            matches(mnemonic,
                                    {"ldr", "mov", "mvn", "add", "adc", "sub", "sbc", "rsb", "rsc", "and",
                                     "orr", "eor", "bic", "lsl", "lsr", "asr", "ror", "adr"},
                                    block));
    if (writes_pc) block.ending = Ending::indirect_branch;
}

}  // namespace

std::string_view take_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.find_first_not_of(' ', word.size()), text.size()));
    return word;
}

std::uint64_t number_after(std::string_view text, std::string_view label, int base) {
    const std::size_t place = text.find(label);
    if (place == text.npos) return 0;
    text.remove_prefix(place + label.size());
    const bool has_prefix = text.starts_with("0x");
    std::uint64_t value = 0;
    std::from_chars(text.data() + (has_prefix ? 2 : 0), text.data() + text.size(), value,
                    has_prefix ? 16 : base);
    return value;
}

void Listing::add(std::string_view line, bool is_64_bit) {
    std::string_view rest = line;
    const std::uint64_t address = number_after(take_word(rest), "");
    // Two spaces end the encoding: a word, or for T32 one or two half-words.
    std::string_view encoding = rest.substr(0, rest.find("  "));
    if (address == 0 || (encoding.size() != 4 && encoding.size() != 8 && encoding.size() != 9))
        throw Error("QEMU's disassembly is not understood (it must be built with Capstone): " +
                    std::string(line));
    if (block.ending != Ending::plain)
        throw Error("QEMU's block goes on after a branch: " + std::string(line));

    block.set = is_64_bit              ? InstructionSet::a64
                : encoding.size() == 8 ? InstructionSet::a32
                                       : InstructionSet::t32;
    while (!encoding.empty()) {
        const std::string_view digits = take_word(encoding);
        const std::uint64_t value = number_after(digits, "", 16);
        for (std::size_t index = 0; index < digits.size() / 2; ++index) {
            code += static_cast<char>(value >> 8 * index);
        }
        take_word(rest);
    }
    block.instructions.push_back(address);
    block.end = block.instructions.front() + code.size();

    const std::string_view mnemonic = take_word(rest);
    (is_64_bit ? classify_64_bit : classify_32_bit)(mnemonic, rest, block);
    if (mnemonic == "isb") block.ending = Ending::barrier;
    if (mnemonic == "svc") block.ending = Ending::system_call;
}

}  // namespace braid::simulate
