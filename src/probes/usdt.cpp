#include "probes/usdt.hpp"

#include "base/byte_reader.hpp"
#include "base/scan.hpp"

namespace braid::probes {
namespace {

/// `SIZE@OPERAND`, where the size is negative for a signed number and ends in `f` for a floating one.
UsdtArgument parse_usdt_argument(std::string_view text) {
    const kernel_abi::ProbeType* type = nullptr;
    if (contains(text, "@")) {
        std::string_view size = take_until(text, '@');
        const char* kind = take_prefix(size, "-") ? "i" : "u";
        if (size.ends_with('f')) kind = "f";
        type = kernel_abi::find_probe_type(kind +
                                           std::to_string(8 * to_number(take_until(size, 'f')).value_or(0)));
    }
    return {type ? type : kernel_abi::find_probe_type("u64"), std::string(text)};
}

/// Blanks separate them, but Arm's `[sp, 8]` has one inside.
std::vector<UsdtArgument> parse_usdt_arguments(std::string_view text) {
    std::vector<UsdtArgument> arguments;
    while (!(text = trimmed(text)).empty()) {
        std::size_t end = text.find_first_of(" [");
        if (end != text.npos && text[end] == '[') end = text.find(' ', text.find(']', end));
        arguments.push_back(parse_usdt_argument(text.substr(0, end)));
        text.remove_prefix(std::min(end, text.size()));
    }
    return arguments;
}

}  // namespace

std::vector<UsdtSite> read_usdt_sites(const symbols::ElfFile& file) {
    const symbols::Section* base = file.find_section(".stapsdt.base");
    std::vector<UsdtSite> sites;
    for (const symbols::Note& note : file.notes()) {
        if (note.owner != "stapsdt" || note.type != 3) continue;
        try {
            ByteReader reader(note.description, file.byte_order());
            UsdtSite site{.address = reader.number(file.word_size())};
            // A tool such as prelink moves the code, but leaves the notes as they are.
            const std::uint64_t noted_base = reader.number(file.word_size());
            const std::uint64_t moved = base && noted_base ? base->address - noted_base : 0;
            site.semaphore = reader.number(file.word_size());
            site.name = reader.string();
            site.name.append(":").append(reader.string());
            site.arguments = parse_usdt_arguments(reader.at_end() ? "" : reader.string());
            site.address += moved;
            if (site.semaphore) site.semaphore += moved;
            sites.push_back(std::move(site));
        } catch (const CutShort&) {
            continue;
        }
    }
    return sites;
}

}  // namespace braid::probes
