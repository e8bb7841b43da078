#include "formats/elf/declared_events.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "recording/lttng_records.hpp"

namespace braid::elf {
namespace {

using recording::Field;
using recording::LttngRecord;

constexpr std::uint64_t most_description_memory = std::uint64_t{256} << 20;

std::string to_string(recording::Text text) {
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

std::string percent_decoded(recording::Text label) {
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

class EventCollector {
public:
    explicit EventCollector(const symbols::ElfFile& file) : file_(file) {}

    void add_section(const symbols::Section& section) {
        const bool as_spelled = section.name == ".braid.places";
        if (section.name == "braid_events" || as_spelled) {
            for_each_item(section, [&](Bytes bytes) { return add_event(bytes, as_spelled); });
        } else if (section.name == "braid_lttng") {
            for_each_item(section, [&](Bytes bytes) { return add_record(bytes); });
        }
    }

    std::vector<DeclaredEvent> finish() {
        for (const LttngRecord& event : lttng_events_) {
            add_lttng_event(event);
        }
        return {events_.begin(), events_.end()};
    }

private:
    void spend(std::uint64_t bytes) {
        spent_ += bytes;
        if (spent_ <= most_description_memory) return;
        throw Error(file_.path() + ": its event descriptions expand to over " +
                    format_size(most_description_memory) + "; declare fewer events or smaller enumerations");
    }

    /// `read` takes the rest of the section, and returns the size of the item at its start, or 0.
    void for_each_item(const symbols::Section& section, const std::function<std::size_t(Bytes)>& read) {
        const Bytes bytes = section.bytes;
        if (bytes.size() != section.size) {
            throw Error(file_.path() + " lacks the contents of its section " + std::string(section.name) +
                        "; give the program or library itself, whole, not its debug file");
        }
        spend(bytes.size());
        for (std::size_t offset = 0; offset < bytes.size(); offset = (offset + 8) / 8 * 8) {
            // Compilers align large objects generously, and pad with zeros.
            if (bytes[offset] == 0) continue;
            const std::size_t size = read(bytes.subspan(offset));
            if (size == 0) {
                throw Error(file_.path() + ": the event description at offset " + std::to_string(offset) +
                            " of section " + std::string(section.name) +
                            " is damaged, or from a newer braid");
            }
            offset += size - 1;
        }
    }

    DeclaredField copy_field(const recording::Description& description, const Field& field) {
        DeclaredField copy{to_string(field.name), to_string(field.word), field.shape, field.kind, field.size,
                           field.length,          field.is_signed};
        std::uint32_t number = field.first_number;
        for (recording::Text labels = field.labels; labels.size > 0; ++number) {
            spend(sizeof(Enumerator));
            const std::int64_t lowest = description.number(field.ranges ? number++ : number);
            const recording::Text label = take_label(labels, field.ranges);
            copy.enumerators.push_back({field.ranges ? percent_decoded(label) : to_string(label), lowest,
                                        description.number(number)});
        }
        return copy;
    }

    /// Adds the event whose description starts `bytes`. Returns the description's size, or 0 if it is
    /// damaged.
    std::size_t add_event(Bytes bytes, bool as_spelled) {
        recording::Description description;
        if (!description.open(bytes.data(), bytes.size())) return 0;
        DeclaredEvent event{name_prefix(description.role(), description.name()) +
                                (as_spelled ? unquote(description.name()) : description.name()),
                            description.role()};
        if (description.role() == recording::Role::mark) description.use_format(event.name.c_str());
        for (Field field; description.next(field);) {
            event.fields.push_back(copy_field(description, field));
        }
        if (description.damaged()) return 0;
        if (!event.name.starts_with("braid:") && event.role != recording::Role::end)
            events_.insert(std::move(event));
        return description.size();
    }

    std::size_t add_record(Bytes bytes) {
        LttngRecord record;
        if (!record.open(bytes.data(), bytes.size())) return 0;
        if (record.is(LttngRecord::Kind::event)) lttng_events_.push_back(record);
        if (record.is(LttngRecord::Kind::event_class)) classes_[record.name()] = record;
        if (record.is(LttngRecord::Kind::enumeration)) enumerations_.try_emplace(record.name(), record);
        return record.size();
    }

    /// Pays for one use of a class, which is expanded with its enumerations for each event, and returns
    /// those.
    std::vector<LttngRecord> use_class(const LttngRecord& event_class) {
        // A byte may be a whole label, which becomes two numbers.
        constexpr std::uint64_t growth = 2 * sizeof(std::int64_t);
        spend(growth * event_class.size());
        std::vector<LttngRecord> used;
        for (const char* text = event_class.name(); (text = event_class.after(text));) {
            // Names and codes take turns.
            text = event_class.after(text);
            if (!text) break;
            const auto found = *text == 'e' ? enumerations_.find(text + 1) : enumerations_.end();
            if (found != enumerations_.end()) spend(growth * used.emplace_back(found->second).size());
        }
        return used;
    }

    void add_lttng_event(const LttngRecord& event) {
        const char* class_name = event.after(event.name());
        const auto found = class_name ? classes_.find(class_name) : classes_.end();
        recording::ComposedDescription composed{};
        if (found != classes_.end()) {
            const std::vector<LttngRecord> used = use_class(found->second);
            composed = compose_description(event, found->second, {}, used.data(), used.size());
        }
        const std::unique_ptr<unsigned char, void (*)(void*)> owner(composed.bytes, std::free);
        if (!owner) {
            events_.insert({.name = event.name(), .role = recording::Role::event, .fields_elsewhere = true});
        } else if (add_event({composed.bytes, composed.size}, false) == 0) {
            throw Error(file_.path() + ": the description of " + event.name() +
                        " is damaged, or from a newer braid");
        }
    }

    const symbols::ElfFile& file_;
    std::set<DeclaredEvent> events_;
    std::vector<LttngRecord> lttng_events_;
    std::map<std::string_view, LttngRecord> classes_;
    std::map<std::string_view, LttngRecord> enumerations_;
    std::uint64_t spent_ = 0;
};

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
    EventCollector collector(file);
    for (const symbols::Section& section : file.sections()) {
        collector.add_section(section);
    }
    std::vector<DeclaredEvent> events = collector.finish();
    if (events.empty() && file.find_section(".gnu.lto_.opts"))
        throw Error(file.path() + " awaits link-time optimisation; give the linked program or library");
    return events;
}

}  // namespace braid::elf
