#include "symbols/code_layout.hpp"

#include <elf.h>

#include <algorithm>
#include <map>

#include "base/byte_reader.hpp"
#include "timeline/value.hpp"

namespace braid::symbols {
namespace {

/// The slot of the global offset table that `code` jumps through, if it is how a stub does that.
std::optional<std::uint64_t> slot_of_stub(unsigned machine, Bytes code, std::uint64_t address) {
    if (code.size() < 8) return std::nullopt;
    const auto first = load<std::uint32_t>(code.data());
    const auto second = load<std::uint32_t>(code.data() + 4);
    // adrp x16, PAGE; ldr x17, [x16, #OFFSET]
    if (machine == EM_AARCH64 && (first & 0x9f00001f) == 0x90000010 && (second & 0xffc003ff) == 0xf9400211) {
        const std::uint64_t pages = timeline::extend_sign((first >> 3 & 0x1ffffc) | (first >> 29 & 3), 21);
        return (address & ~0xfffULL) + (pages << 12) + std::uint64_t{second >> 10 & 0xfff} * 8;
    }
    // add ip, pc, #HIGH; add ip, ip, #MIDDLE; ldr pc, [ip, #LOW]!
    if (machine == EM_ARM && code.size() >= 12 && first >> 12 == 0xe28fc && second >> 12 == 0xe28cc) {
        const auto rotated = [](std::uint32_t word) {
            return std::rotr(word & 0xff, static_cast<int>(word >> 7 & 0x1e));
        };
        return static_cast<std::uint32_t>(address + 8 + rotated(first) + rotated(second) +
                                          (load<std::uint32_t>(code.data() + 8) & 0xfff));
    }
    // jmp *DISTANCE(%rip)
    if (machine == EM_X86_64 && (first & 0xffff) == 0x25ff)
        return address + 6 + load<std::int32_t>(code.data() + 2);
    return std::nullopt;
}

}  // namespace

std::vector<std::uint64_t> unwind_starts(const ElfFile& file) {
    // Version 1 with a 32-bit pointer, a 32-bit count and a table relative to itself: all that linkers write.
    constexpr std::string_view usual_header = "\x01\x1b\x03\x3b";
    const Section* section = file.find_section(".eh_frame_hdr");
    if (!section || section->bytes.size() < 12 || !as_text(section->bytes).starts_with(usual_header))
        return {};
    ByteReader table(section->bytes.subspan(8), file.byte_order());
    std::vector<std::uint64_t> starts;
    for (auto count = table.u32(); count > 0 && table.rest().size() >= 8; --count) {
        starts.push_back(section->address + static_cast<std::int32_t>(table.u32()));
        table.u32();
    }
    std::ranges::sort(starts);
    return starts;
}

std::vector<CodeRange> unwind_ranges(const ElfFile& file) {
    const Section* section = file.find_section(".eh_frame");
    std::vector<CodeRange> ranges;
    for (std::uint64_t place = 0; section && place + 16 <= section->bytes.size();) {
        ByteReader entry(section->bytes.subspan(place), file.byte_order());
        const std::uint64_t length = entry.u32();
        const bool is_function = entry.u32() != 0 && length >= 12;
        // Compilers write a 32-bit start that is relative to itself, and a 32-bit size.
        const std::uint64_t start = section->address + place + 8 + static_cast<std::int32_t>(entry.u32());
        const std::uint64_t size = entry.u32();
        if (is_function && size != 0 && file.bytes_at(start).size() >= size)
            ranges.push_back({start, start + size});
        place += 4 + length;
    }
    std::ranges::sort(ranges, {}, &CodeRange::start);
    return ranges;
}

bool is_linkage_table(const Section& section) {
    return section.name == ".plt" || section.name.starts_with(".plt.") || section.name == ".iplt";
}

std::vector<Stub> find_stubs(const ElfFile& file) {
    std::map<std::uint64_t, std::string_view> slots;
    for (const Section& section : file.sections()) {
        // The entries of .plt.got jump through the slots of functions whose address is also taken.
        if (!section.name.ends_with(".plt") &&
            !(section.name == ".rela.dyn" && file.find_section(".plt.got")))
            continue;
        for (const Relocation& relocation : file.relocations(section)) {
            if (!relocation.symbol.name.empty() || section.name != ".rela.dyn")
                slots[relocation.offset] = relocation.symbol.name;
        }
    }
    const bool is_x86 = file.machine() == EM_X86_64;
    std::vector<Stub> stubs;
    for (const Section& section : file.sections()) {
        if (!is_linkage_table(section)) continue;
        for (std::size_t place = 0; place < section.bytes.size(); place += is_x86 ? 1 : 4) {
            const auto slot =
                slot_of_stub(file.machine(), section.bytes.subspan(place), section.address + place);
            const auto named = slot ? slots.find(*slot) : slots.end();
            if (named == slots.end()) continue;
            // A landing pad for indirect branches, or a switch from Thumb, may come first.
            constexpr std::uint32_t landing_pad = 0xd503245f;
            constexpr std::uint16_t leaves_thumb = 0x4778;
            const std::uint32_t before = place >= 4 ? load<std::uint32_t>(&section.bytes[place - 4]) : 0;
            const bool has_prefix =
                before == landing_pad || static_cast<std::uint16_t>(before) == leaves_thumb;
            const std::size_t start = is_x86 ? place & ~std::size_t{7} : place - (has_prefix ? 4 : 0);
            constexpr std::size_t usual_size = 16;
            stubs.push_back(
                {section.address + start, named->second, std::min(usual_size, section.bytes.size() - start)});
        }
    }
    std::ranges::sort(stubs, {}, &Stub::address);
    for (std::size_t index = 1; index < stubs.size(); ++index) {
        stubs[index - 1].size =
            std::min(stubs[index - 1].size, stubs[index].address - stubs[index - 1].address);
    }
    return stubs;
}

}  // namespace braid::symbols
