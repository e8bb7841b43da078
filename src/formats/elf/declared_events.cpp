#include "formats/elf/declared_events.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"

namespace braid::elf {
namespace {

using tracer::Field;

std::string to_string(tracer::Text text) {
    return {text.data, text.size};
}

/// Joins the string literals of a name as the source spelled it. Anything else, such as `__func__`, stays.
std::string unquote(std::string_view spelling) {
    if (!spelling.starts_with('"')) return std::string(spelling);
    std::string name;
    bool inside = false;
    for (std::size_t index = 0; index < spelling.size(); ++index) {
        const char letter = spelling[index];
        if (letter == '"') {
            inside = !inside;
        } else if (letter == '\\' && index + 1 < spelling.size()) {
            const char next = spelling[++index];
            name += next == 'n'                   ? "\n"
                    : next == 't'                 ? "\t"
                    : next == '"' || next == '\\' ? std::string{next}
                                                  : std::string{letter, next};
        } else if (inside) {
            name += letter;
        }
    }
    return name;
}

DeclaredField copy_field(const tracer::Description& description, const Field& field) {
    DeclaredField copy{to_string(field.name), to_string(field.word), field.shape, field.kind, field.size,
                       field.length,          field.is_signed};
    std::uint32_t number = field.first_number;
    for (tracer::Text labels = field.labels; labels.size > 0; ++number) {
        const std::int64_t lowest = description.number(field.ranges ? number++ : number);
        copy.enumerators.push_back(
            {to_string(take_label(labels, field.ranges)), lowest, description.number(number)});
    }
    return copy;
}

void read_section(const symbols::ElfFile& file, const symbols::Section& section,
                  std::set<DeclaredEvent>& events) {
    const Bytes bytes = section.bytes;
    for (std::size_t offset = 0; offset < bytes.size(); offset = (offset + 8) / 8 * 8) {
        // Compilers align large objects generously, and pad with zeros.
        if (bytes[offset] == 0) continue;
        tracer::Description description;
        const bool opened = description.open(&bytes[offset], bytes.size() - offset);
        const bool as_spelled = section.name == ".braid.places";
        DeclaredEvent event{
            name_prefix(description.role()) + (as_spelled ? unquote(description.name()) : description.name()),
            description.role()};
        if (description.role() == tracer::Role::mark) description.use_format(event.name.c_str());
        for (Field field; description.next(field);) {
            event.fields.push_back(copy_field(description, field));
        }
        if (!opened || description.damaged()) {
            throw Error(file.path() + ": the event description at offset " + std::to_string(offset) +
                        " of section " + std::string(section.name) + " is damaged, or from a newer braid");
        }
        offset += description.size() - 1;
        if (!event.name.starts_with("braid:") && event.role != tracer::Role::end)
            events.insert(std::move(event));
    }
}

}  // namespace

std::string DeclaredField::spelling() const {
    if (!enumerators.empty()) {
        std::string text = "enum(" + word;
        for (const Enumerator& enumerator : enumerators) {
            text += ", " + enumerator.label;
        }
        return text + ")";
    }
    if (shape == Field::Shape::array)
        return "array(" + word + (length ? ", " + std::to_string(length) : "") + ")";
    return shape == Field::Shape::sequence && word != "bytes" ? "sequence(" + word + ")" : word;
}

std::vector<DeclaredEvent> read_declared_events(const symbols::ElfFile& file) {
    std::set<DeclaredEvent> events;
    for (const symbols::Section& section : file.sections()) {
        if (section.name == "braid_events" || section.name == ".braid.places")
            read_section(file, section, events);
    }
    return {events.begin(), events.end()};
}

}  // namespace braid::elf
