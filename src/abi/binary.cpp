#include "abi/source.hpp"
#include "base/error.hpp"
#include "formats/elf/declared_events.hpp"

namespace braid::abi {
namespace {

std::string declared_type(const elf::DeclaredField& field) {
    using Kind = recording::Field::Kind;
    using Shape = recording::Field::Shape;
    const std::uint32_t length = field.shape == Shape::array ? field.length : 0;
    if (field.shape == Shape::text || field.kind == Kind::character) return text_type(length);
    std::string element = integer_type(8 * field.size, field.is_signed);
    if (field.kind != Kind::integer || field.word == "long" || field.word == "ulong" || field.word == "ptr")
        element = field.word;
    return field.shape == Shape::single ? element : list_type(element, length);
}

}  // namespace

Interface read_binary(const std::string& path) {
    const symbols::ElfFile file(path);
    Interface interface{.word_size = file.word_size()};
    for (const elf::DeclaredEvent& declared : elf::read_declared_events(file)) {
        if (declared.role != recording::Role::event && declared.role != recording::Role::stable) continue;
        if (declared.fields_elsewhere) {
            throw Error(path + ": the fields of " + declared.name +
                        " are described in another library; give a recording instead");
        }
        Event& event =
            interface.events.emplace_back(Event{declared.name, declared.role == recording::Role::stable});
        for (const elf::DeclaredField& field : declared.fields) {
            event.fields.push_back({field.name, declared_type(field)});
            for (const elf::Enumerator& enumerator : field.enumerators) {
                event.fields.back().enumerators.push_back(
                    {enumerator.label, stored_number(enumerator.lowest, 8 * field.size, field.is_signed),
                     stored_number(enumerator.highest, 8 * field.size, field.is_signed)});
            }
        }
    }
    return interface;
}

}  // namespace braid::abi
