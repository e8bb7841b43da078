#include "capture/workload.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <random>
#include <utility>

#include "base/append_bytes.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

constexpr unsigned diamonds = 8;

/// Eight times "nop, nop, branch over the next if zero, nop", and then a branch to the start.
std::string make_code(simulate::Execution& execution) {
    const bool is_64_bit = execution.is_64_bit;
    const auto set = is_64_bit ? simulate::InstructionSet::a64 : simulate::InstructionSet::a32;
    const std::uint32_t nop = is_64_bit ? 0xD503201F : 0xE320F000;
    const auto branch = simulate::Ending::direct_branch;
    std::string code;
    std::uint64_t at = Workload::code_address;
    for (unsigned index = 0; index < diamonds; ++index, at += 16) {
        append_raw(code, std::array<std::uint32_t, 4>{nop, nop, is_64_bit ? 0xB4000040 : 0x0A000000, nop});
        execution.blocks.push_back({{at, at + 4, at + 8}, at + 12, at + 16, set, branch, true});
        execution.blocks.push_back({{at + 12}, at + 16, 0, set});
    }
    append_raw(code, is_64_bit ? 0x18000000 - 4 * diamonds : 0xEB000000 - 4 * diamonds - 2);
    execution.blocks.push_back({{at}, at + 4, Workload::code_address, set, branch});
    return code;
}

template <typename Header, typename Segment>
std::string make_elf(const std::string& code, unsigned char word_class, std::uint16_t machine) {
    using Word = decltype(Segment::p_filesz);
    std::string file;
    append_raw(file, Header{.e_ident = {0x7F, 'E', 'L', 'F', word_class, ELFDATA2LSB, EV_CURRENT},
                            .e_type = ET_EXEC,
                            .e_machine = machine,
                            .e_version = EV_CURRENT,
                            .e_phoff = sizeof(Header),
                            .e_ehsize = sizeof(Header),
                            .e_phentsize = sizeof(Segment),
                            .e_phnum = 2});
    Segment text{.p_type = PT_LOAD, .p_offset = Workload::code_offset, .p_vaddr = Workload::code_address};
    text.p_flags = PF_R | PF_X;
    text.p_filesz = text.p_memsz = static_cast<Word>(code.size());
    append_raw(file, text);
    append_raw(file, Segment{.p_type = PT_NOTE, .p_offset = 0x200, .p_filesz = 36, .p_align = 4});
    file.resize(0x200);
    append_raw(file, std::array<std::uint32_t, 3>{4, 20, NT_GNU_BUILD_ID});
    append_terminated(file, "GNU");
    for (char byte = 0; byte < 20; ++byte) {
        file += byte;
    }
    file.resize(Workload::code_offset);
    return file + code;
}

}  // namespace

Workload::Workload(std::string file, const std::vector<unsigned>& lengths, simulate::TraceOptions options)
    : path(std::move(file)) {
    simulate::Execution execution{.is_64_bit = options.unit.protocol != simulate::Protocol::ptm,
                                  .threads = {process},
                                  .start_time = 1'000'000'000};
    const std::string code = make_code(execution);
    write_file(path, execution.is_64_bit ? make_elf<Elf64_Ehdr, Elf64_Phdr>(code, ELFCLASS64, EM_AARCH64)
                                         : make_elf<Elf32_Ehdr, Elf32_Phdr>(code, ELFCLASS32, EM_ARM));
    std::mt19937 random(7);
    for (const unsigned length : lengths) {
        simulate::Stretch stretch{.time = execution.start_time,
                                  .stop = simulate::Stretch::Stop::interrupt,
                                  .next = execution.blocks.front().start()};
        for (unsigned branches = 0; branches < length; branches += diamonds) {
            for (unsigned index = 0; index < diamonds; ++index) {
                stretch.blocks.push_back(2 * index);
                if (random() % 2) stretch.blocks.push_back(2 * index + 1);
            }
            stretch.blocks.push_back(2 * diamonds);
        }
        Addresses& addresses = executed.emplace_back();
        for (const std::uint32_t block : stretch.blocks) {
            std::ranges::copy(execution.blocks[block].instructions, std::back_inserter(addresses));
        }
        execution.stretches.push_back(std::move(stretch));
    }
    options.sync_period = 256;
    trace = simulate::encode(execution, options);
}

std::map<unsigned, Addresses> instructions_in_listing(const std::string& text) {
    std::map<unsigned, Addresses> found;
    for (const std::string& line : split_lines(text)) {
        unsigned trace_id = 0;
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
        if (std::sscanf(line.c_str(),
                        "Idx:%*u; ID:%x; OCSD_GEN_TRC_ELEM_INSTR_RANGE(exec range=%" SCNx64 ":[%" SCNx64,
                        &trace_id, &begin, &end) != 3) {
            continue;
        }
        for (; begin < end; begin += 4) {
            found[trace_id].push_back(begin);
        }
    }
    return found;
}

std::vector<std::uint8_t> packets_of(const simulate::Chunk& chunk) {
    std::vector<std::uint8_t> packets;
    unsigned source = 0;
    for (const std::uint8_t* frame = chunk.bytes.data(); frame != chunk.bytes.data() + chunk.bytes.size();
         frame += 16) {
        for (unsigned index = 0; index < 15; index += 2) {
            const unsigned extra = frame[15] >> index / 2 & 1;
            const bool is_id = frame[index] & 1;
            const unsigned before = is_id ? std::exchange(source, frame[index] >> 1) : source;
            if (!is_id && source) packets.push_back(frame[index] | extra);
            if (index < 14 && (is_id && extra ? before : source)) packets.push_back(frame[index + 1]);
        }
    }
    return packets;
}

bool ends_with(const Addresses& whole, const Addresses& end) {
    return end.size() <= whole.size() && std::equal(end.rbegin(), end.rend(), whole.rbegin());
}

}  // namespace braid::test
