#include "formats/capture/firmware/code_names.hpp"

namespace braid::capture {
namespace {

using timeline::Value;

/// IDs for what lies in no binary.
constexpr std::uint64_t unnamed_code = 1;
constexpr std::uint64_t no_code = 2;

Value hexadecimal(std::uint64_t number) {
    return Value::integer(number, &timeline::types::address);
}

}  // namespace

CodeNames::CodeNames(const Images& images) : images_(images) {
    for (const Images::Program& program : images.programs()) {
        binary_ids_.push_back(std::hash<std::string_view>()(as_text(program.file->bytes())) | 4);
    }
}

CodeNames::Code CodeNames::sleep() {
    return {Value::text("[sleep]"), {}, hexadecimal(no_code), {}};
}

CodeNames::Code CodeNames::look_up(std::uint64_t address) const {
    for (std::size_t index = 0; index < binary_ids_.size(); ++index) {
        const auto& [file, bias, table] = images_.programs()[index];
        const symbols::Symbol* symbol = table.find(address - bias);
        if (!symbol) continue;
        return {Value::text(table.name(*symbol)), Value::text(file->path()), hexadecimal(binary_ids_[index]),
                hexadecimal(symbol->address)};
    }
    return {{}, {}, hexadecimal(unnamed_code), hexadecimal(address)};
}

}  // namespace braid::capture
