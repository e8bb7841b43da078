#include "formats/perf/simpleperf.hpp"

#include <protozero/pbf_reader.hpp>

#include <utility>

#include "base/scan.hpp"

namespace braid::perf {
namespace {

enum SavedFileType : std::uint32_t { kernel_file, module_file, elf_file, dex_file, symbol_map_file };

constexpr std::uint32_t number_field(std::uint32_t tag) {
    return protozero::tag_and_type(tag, protozero::pbf_wire_type::varint);
}

constexpr std::uint32_t nested_field(std::uint32_t tag) {
    return protozero::tag_and_type(tag, protozero::pbf_wire_type::length_delimited);
}

std::string_view take_view(protozero::pbf_reader& message) {
    const auto view = message.get_view();
    return {view.data(), view.size()};
}

symbols::Symbol read_saved_symbol(protozero::pbf_reader message) {
    symbols::Symbol symbol;
    while (message.next()) {
        switch (message.tag_and_type()) {
            case number_field(1):
                symbol.address = message.get_uint64();
                break;
            case number_field(2):
                symbol.size = message.get_uint64();
                break;
            case nested_field(3):
                symbol.linker_name = take_view(message);
                break;
            default:
                message.skip();
        }
    }
    return symbol;
}

}  // namespace

std::string_view simpleperf_setting(const Header& header, std::string_view key) {
    std::string_view found;
    header.read_feature(simpleperf_settings_feature, [&](ByteReader& reader) {
        while (!reader.at_end()) {
            const auto name = reader.string();
            const auto value = reader.string();
            if (name == key) found = value;
        }
    });
    return found;
}

std::map<std::pair<std::uint32_t, std::uint64_t>, std::string> simpleperf_event_names(const Header& header) {
    std::map<std::pair<std::uint32_t, std::uint64_t>, std::string> names;
    for (auto lines = simpleperf_setting(header, "event_type_info"); !lines.empty();) {
        auto line = take_until(lines, '\n');
        const auto name = take_until(line, ',');
        const auto type = scan_number(take_until(line, ','));
        const auto config = scan_number(line);
        if (type && config) names[{*type, *config}] = name;
    }
    return names;
}

SavedSymbols::SavedSymbols(const Header& header) : kallsyms_(header.kallsyms()) {
    header.read_feature(simpleperf_files_feature, [&](ByteReader& reader) {
        while (!reader.at_end()) {
            read_plain(ByteReader(reader.take(reader.u32()), reader.order()));
        }
    });
    header.read_feature(simpleperf_protobuf_files_feature, [&](ByteReader& reader) {
        try {
            while (!reader.at_end()) {
                read_protobuf(reader.take(reader.u32()));
            }
        } catch (const protozero::exception& error) {
            throw Error(error.what());
        }
    });
}

void SavedSymbols::read_plain(ByteReader entry) {
    File& file = files_[entry.string()];
    file.type = entry.u32();
    file.lowest_address = entry.u64();
    for (auto count = entry.u32(); count > 0; --count) {
        file.symbols.push_back({entry.u64(), entry.u32(), entry.string()});
    }
    if ((file.type == elf_file || file.type == module_file) && !entry.at_end())
        file.lowest_offset = entry.u64();
}

void SavedSymbols::read_protobuf(Bytes entry) {
    std::string_view path;
    File file;
    for (protozero::pbf_reader message(reinterpret_cast<const char*>(entry.data()), entry.size());
         message.next();) {
        switch (message.tag_and_type()) {
            case nested_field(1):
                path = take_view(message);
                break;
            case number_field(2):
                file.type = message.get_uint32();
                break;
            case number_field(3):
                file.lowest_address = message.get_uint64();
                break;
            case nested_field(4):
                file.symbols.push_back(read_saved_symbol(message.get_message()));
                break;
            case nested_field(6):
            case nested_field(7): {
                auto elf = message.get_message();
                file.lowest_offset = elf.next(1, protozero::pbf_wire_type::varint) ? elf.get_uint64() : 0;
                break;
            }
            default:
                message.skip();
        }
    }
    files_[path] = std::move(file);
}

std::optional<std::uint64_t> SavedSymbols::text_offset(std::string_view path) const {
    const auto found = files_.find(path);
    if (found == files_.end() || found->second.type != module_file) return std::nullopt;
    // simpleperf writes zeros where it does not know.
    const std::uint64_t offset = found->second.lowest_offset.value_or(0);
    if (offset == 0 || offset < found->second.lowest_address) return std::nullopt;
    return offset - found->second.lowest_address;
}

void SavedSymbols::supply(const process::Mapping& mapping) {
    symbols::Binary& binary = *mapping.binary;
    if (binary.path() == symbols::kernel_path && !kallsyms_.empty()) {
        files_.erase(binary.path());
        return binary.supply(symbols::SymbolTable::from_kallsyms(std::exchange(kallsyms_, {})), 0);
    }
    const auto entry = files_.extract(binary.path());
    if (!entry || entry.mapped().symbols.empty()) return;
    const File& file = entry.mapped();
    std::uint64_t bias = 0;
    if (file.type == elf_file) bias = file.lowest_address - file.lowest_offset.value_or(mapping.file_offset);
    if (file.type == symbol_map_file) bias = mapping.start - mapping.file_offset;
    binary.supply(symbols::SymbolTable(file.symbols), bias);
}

}  // namespace braid::perf
