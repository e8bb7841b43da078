#include "formats/elf/declared_events.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <set>

#include "base/error.hpp"
#include "tracer/lttng_records.hpp"

namespace braid::elf {
namespace {

using lttng::Record;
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

std::string percent_decoded(tracer::Text label) {
    std::string text;
    for (std::size_t index = 0; index < label.size; ++index) {
        auto letter = static_cast<unsigned char>(label.data[index]);
        if (letter == '%' && index + 2 < label.size) {
            std::from_chars(label.data + index + 1, label.data + index + 3, letter, 16);
            index += 2;
        }
        text += static_cast<char>(letter);
    }
    return text;
}

DeclaredField copy_field(const tracer::Description& description, const Field& field) {
    DeclaredField copy{to_string(field.name), to_string(field.word), field.shape, field.kind, field.size,
                       field.length,          field.is_signed};
    std::uint32_t number = field.first_number;
    for (tracer::Text labels = field.labels; labels.size > 0; ++number) {
        const std::int64_t lowest = description.number(field.ranges ? number++ : number);
        const tracer::Text label = take_label(labels, field.ranges);
        copy.enumerators.push_back(
            {field.ranges ? percent_decoded(label) : to_string(label), lowest, description.number(number)});
    }
    return copy;
}

/// Adds the event whose description starts `bytes`. Returns the description's size, or 0 if it is damaged.
std::size_t add_event(Bytes bytes, bool as_spelled, std::set<DeclaredEvent>& events) {
    tracer::Description description;
    if (!description.open(bytes.data(), bytes.size())) return 0;
    DeclaredEvent event{
        name_prefix(description.role()) + (as_spelled ? unquote(description.name()) : description.name()),
        description.role()};
    if (description.role() == tracer::Role::mark) description.use_format(event.name.c_str());
    for (Field field; description.next(field);) {
        event.fields.push_back(copy_field(description, field));
    }
    if (description.damaged()) return 0;
    if (!event.name.starts_with("braid:") && event.role != tracer::Role::end) events.insert(std::move(event));
    return description.size();
}

/// `read` takes the rest of the section, and returns the size of the item at its start, or 0.
void for_each_item(const symbols::ElfFile& file, const symbols::Section& section,
                   const std::function<std::size_t(Bytes)>& read) {
    const Bytes bytes = section.bytes;
    if (bytes.size() != section.size) {
        throw Error(file.path() + " lacks the contents of its section " + std::string(section.name) +
                    "; give the program or library itself, whole, not its debug file");
    }
    for (std::size_t offset = 0; offset < bytes.size(); offset = (offset + 8) / 8 * 8) {
        // Compilers align large objects generously, and pad with zeros.
        if (bytes[offset] == 0) continue;
        const std::size_t size = read(bytes.subspan(offset));
        if (size == 0) {
            throw Error(file.path() + ": the event description at offset " + std::to_string(offset) +
                        " of section " + std::string(section.name) + " is damaged, or from a newer braid");
        }
        offset += size - 1;
    }
}

void add_lttng_events(const symbols::ElfFile& file, const std::vector<Record>& records,
                      std::set<DeclaredEvent>& events) {
    std::map<std::string_view, Record> classes;
    std::vector<Record> enumerations;
    for (const Record& record : records) {
        if (record.is(Record::Kind::event_class)) classes[record.name()] = record;
        if (record.is(Record::Kind::enumeration)) enumerations.push_back(record);
    }
    for (const Record& event : records) {
        if (!event.is(Record::Kind::event)) continue;
        const char* class_name = event.after(event.name());
        const auto found = class_name ? classes.find(class_name) : classes.end();
        lttng::ComposedDescription composed{};
        if (found != classes.end())
            composed =
                compose_description(event, found->second, {}, enumerations.data(), enumerations.size());
        const std::unique_ptr<unsigned char, void (*)(void*)> owner(composed.bytes, std::free);
        if (!owner) {
            events.insert({.name = event.name(), .role = tracer::Role::event, .fields_elsewhere = true});
        } else if (add_event({composed.bytes, composed.size}, false, events) == 0) {
            throw Error(file.path() + ": the description of " + event.name() +
                        " is damaged, or from a newer braid");
        }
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
    if (file.sections().empty() || file.sections().back().name.empty()) {
        throw Error(file.path() + " is cut short or has no section table, so its events cannot be found");
    }
    std::set<DeclaredEvent> events;
    std::vector<Record> records;
    for (const symbols::Section& section : file.sections()) {
        const bool as_spelled = section.name == ".braid.places";
        if (section.name == "braid_events" || as_spelled) {
            for_each_item(file, section, [&](Bytes bytes) { return add_event(bytes, as_spelled, events); });
        } else if (section.name == "braid_lttng") {
            for_each_item(file, section, [&](Bytes bytes) {
                return records.emplace_back().open(bytes.data(), bytes.size()) ? records.back().size() : 0;
            });
        }
    }
    add_lttng_events(file, records, events);
    if (events.empty() && file.find_section(".gnu.lto_.opts"))
        throw Error(file.path() + " awaits link-time optimisation; give the linked program or library");
    return {events.begin(), events.end()};
}

}  // namespace braid::elf
