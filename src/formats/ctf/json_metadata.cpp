#include <cmath>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "formats/ctf/metadata.hpp"

namespace braid::ctf {
namespace {

using Json = nlohmann::ordered_json;

/// Turns the fragments of a CTF 2 metadata stream into declarations.
class FragmentReader {
public:
    explicit FragmentReader(Metadata& metadata) : metadata_(metadata) {}

    void add(const Json& fragment, std::size_t offset) {
        metadata_.budget.add_parts(2);
        const std::string type = fragment.at("type");
        if (type == "preamble") {
            add_preamble(fragment);
        } else if (metadata_.major_version != 2) {
            throw Error("the first fragment is not the preamble");
        } else if (type == "field-class-alias") {
            aliases_[fragment.at("name")] = field_class(fragment.at("field-class"));
        } else if (type == "trace-class") {
            metadata_.packet_header = scope(fragment, "packet-header-field-class");
            for (const auto& [key, value] : part(fragment, "environment").items()) {
                metadata_.environment.emplace_back(key, value.is_string() ? text(value) : value.dump());
            }
        } else if (type == "clock-class") {
            const Json& origin = part(fragment, "offset-from-origin");
            metadata_.clocks.push_back({.name = fragment.at("id"),
                                        .uuid = fragment.value("uid", ""),
                                        .frequency = fragment.at("frequency"),
                                        .offset_seconds = origin.value("seconds", std::int64_t{0}),
                                        .offset_cycles = number(origin, "cycles"),
                                        .from_epoch = part(fragment, "origin") == "unix-epoch"});
        } else if (type == "data-stream-class") {
            metadata_.streams.push_back({number(fragment, "id"), fragment.value("default-clock-class-id", ""),
                                         scope(fragment, "packet-context-field-class"),
                                         scope(fragment, "event-record-header-field-class"),
                                         scope(fragment, "event-record-common-context-field-class")});
        } else if (type == "event-record-class") {
            add_event(fragment, offset);
        } else {
            throw Error("'" + type + "' is not a type of fragment");
        }
    }

private:
    using Shape = Declaration::Shape;
    using Kind = timeline::Kind;

    static const Json& part(const Json& object, const char* key) {
        static const Json nothing = Json::object();
        return object.contains(key) ? object[key] : nothing;
    }
    static std::string text(const Json& value) { return value.get<std::string>(); }
    static std::uint64_t number(const Json& object, const char* key, std::uint64_t otherwise = 0) {
        return object.value(key, otherwise);
    }

    /// The index of `name` among `names`.
    static std::size_t choice(const std::string& name, std::initializer_list<std::string_view> names) {
        const auto* found = std::ranges::find(names, name);
        if (found == names.end()) throw Error("'" + name + "' has no meaning here");
        return static_cast<std::size_t>(found - names.begin());
    }

    void add_preamble(const Json& fragment) {
        if (fragment.at("version") != 2) throw Error("only versions 1.8 and 2 of CTF are known");
        // An extension may change how anything is decoded, so a reader that lacks it must stop.
        for (const auto& [name_space, extensions] : part(fragment, "extensions").items()) {
            if (!extensions.empty()) throw Error("the trace needs an extension of '" + name_space + "'");
        }
        metadata_.major_version = 2;
        for (const Json& byte : part(fragment, "uuid")) {
            metadata_.uuid += static_cast<char>(byte.get<std::uint64_t>());
        }
    }

    void add_event(const Json& fragment, std::size_t offset) {
        constexpr std::string_view levels[] = {
            "emergency",    "alert",      "critical",       "error",         "warning",
            "notice",       "info",       "debug:system",   "debug:program", "debug:process",
            "debug:module", "debug:unit", "debug:function", "debug:line",    "debug"};
        EventDeclaration event{.name = fragment.value("name", ""),
                               .id = number(fragment, "id"),
                               .stream_id = number(fragment, "data-stream-class-id"),
                               .specific_context = scope(fragment, "specific-context-field-class"),
                               .payload = scope(fragment, "payload-field-class"),
                               .offset = offset};
        for (const Json& attributes : part(fragment, "attributes")) {
            const Json& level = part(attributes, "log-level");
            const auto* found = std::ranges::find(levels, level.is_string() ? text(level) : "");
            if (found != std::end(levels)) event.log_level = found - levels;
            if (const Json& uri = part(attributes, "emf-uri"); uri.is_string()) event.uri = text(uri);
        }
        metadata_.events.push_back(std::move(event));
    }

    Declaration scope(const Json& fragment, const char* key) {
        if (!fragment.contains(key)) return {};
        Declaration type = field_class(fragment[key]);
        if (type.shape != Shape::structure) throw Error(std::string(key) + " must be a structure");
        return type;
    }

    std::vector<timeline::Label> ranges(const Json& set, const std::string& name = "") {
        std::vector<timeline::Label> labels;
        for (const Json& range : set) {
            metadata_.budget.add_steps(name.size());
            labels.push_back({name, range.at(0), range.at(1)});
        }
        return labels;
    }

    static Reference location(const Json& description) {
        Reference reference;
        if (description.contains("origin")) {
            reference.origin = static_cast<Scope>(choice(
                description["origin"],
                {"packet-header", "packet-context", "event-record-header", "event-record-common-context",
                 "event-record-specific-context", "event-record-payload"}));
        }
        // A null goes to the structure around the field reached so far (section 6.4.2), and so undoes a name.
        const Json& path = description.at("path");
        for (const Json& name : path) {
            if (!name.is_null()) {
                reference.path.push_back(text(name));
            } else if (reference.path.empty()) {
                ++reference.parent_steps;
            } else {
                reference.path.pop_back();
            }
        }
        if (path.empty() || path.back().is_null())
            throw Error("the path of a field location must end with a name");
        return reference;
    }

    void read_integer(const Json& description, const std::string& type, Declaration& result) {
        if (type.ends_with("-signed-integer")) result.kind = Kind::signed_integer;
        result.base = static_cast<std::uint8_t>(number(description, "preferred-display-base", result.base));
        if (result.base != 2 && result.base != 8 && result.base != 16) result.base = 10;
        for (const auto& [name, set] : part(description, "mappings").items()) {
            std::ranges::move(ranges(set, name), std::back_inserter(result.labels));
        }
        // In the order of the registers.
        for (const Json& role : part(description, "roles")) {
            const auto target = static_cast<std::uint32_t>(choice(
                role,
                {"packet-magic-number", "data-stream-class-id", "data-stream-id", "packet-total-length",
                 "packet-content-length", "discarded-event-record-counter-snapshot", "packet-sequence-number",
                 "packet-end-default-clock-timestamp", "default-clock-timestamp", "event-record-class-id"}));
            if (!result.has_target(target)) result.targets.push_back(target);
        }
    }

    Declaration fixed_length(const Json& description, const std::string& type) {
        const std::uint32_t bits = checked_size(description.at("length"));
        const bool big = choice(description.at("byte-order"), {"little-endian", "big-endian"}) == 1;
        metadata_.order = big ? std::endian::big : std::endian::little;
        const char* usual_bit_order = big ? "last-to-first" : "first-to-last";
        Declaration result{
            .shape = Shape::number,
            .alignment = checked_alignment(number(description, "alignment", 1)),
            .bits = bits,
            .order = metadata_.order,
            .reversed_bits = description.value("bit-order", usual_bit_order) != usual_bit_order};
        if (type == "fixed-length-floating-point-number") {
            result.kind = Kind::real;
            result.exponent_bits = bits == 16 ? 5 : bits == 32 ? 8 : bits == 64 ? 11 : 15;
            return bits > 128 ? result.as_blob() : result;
        }
        if (type == "fixed-length-boolean") {
            result.kind = Kind::boolean;
        } else if (type == "fixed-length-bit-array" || type == "fixed-length-bit-map") {
            result.base = 16;
            result.labels_are_flags = true;
            for (const auto& [name, set] : part(description, "flags").items()) {
                std::uint64_t mask = 0;
                for (const timeline::Label& range : ranges(set)) {
                    for (std::uint64_t bit = range.lowest; bit <= range.highest && bit < 64; ++bit) {
                        mask |= std::uint64_t{1} << bit;
                    }
                }
                result.labels.push_back({name, mask, mask});
            }
        } else {
            choice(type, {"fixed-length-unsigned-integer", "fixed-length-signed-integer"});
            read_integer(description, type, result);
        }
        return bits > 64 ? result.as_blob() : result;
    }

    static Declaration string(const Json& description, Shape shape) {
        const std::size_t index = choice(description.value("encoding", "utf-8"),
                                         {"utf-8", "utf-16be", "utf-16le", "utf-32be", "utf-32le"});
        return {.shape = shape,
                .alignment = 8,
                .encoding = {static_cast<std::uint8_t>(1U << ((index + 1) / 2)),
                             index % 2 == 1 ? std::endian::big : std::endian::little}};
    }

    Declaration with_length(const Json& description, const std::string& type) {
        Declaration result;
        if (type.ends_with("-string")) {
            result = string(description, Shape::sized_text);
        } else if (type.ends_with("-blob")) {
            result = Declaration::blob();
            result.is_trace_uuid = !part(description, "roles").empty();
        } else {
            result = Declaration::array_of(field_class(description.at("element-field-class")));
        }
        if (type.starts_with("static")) {
            result.length = description.at("length");
        } else {
            result.reference = location(description.at("length-field-location"));
        }
        return result;
    }

    Declaration child(const Json& description) {
        Declaration result = field_class(description.at("field-class"));
        result.chosen_by = ranges(part(description, "selector-field-ranges"));
        result.name = description.value("name", "");
        return result;
    }

    Declaration field_class(const Json& description) {
        metadata_.budget.add_parts(1);
        if (description.is_string()) {
            const auto alias = aliases_.find(text(description));
            if (alias == aliases_.end()) throw Error("the alias " + description.dump() + " is not declared");
            alias->second.charge_copy(metadata_.budget);
            return alias->second;
        }
        const std::string type = description.at("type");
        Declaration result;
        if (type.starts_with("fixed-length-")) {
            result = fixed_length(description, type);
        } else if (type.starts_with("static-length-") || type.starts_with("dynamic-length-")) {
            result = with_length(description, type);
        } else if (type == "null-terminated-string") {
            result = string(description, Shape::terminated_text);
        } else if (type == "variable-length-unsigned-integer" || type == "variable-length-signed-integer") {
            result = {.shape = Shape::variable_integer, .alignment = 8, .bits = 64};
            read_integer(description, type, result);
        } else if (type == "structure") {
            for (const Json& member : part(description, "member-classes")) {
                result.add_child(child(member));
            }
        } else {
            result.shape = choice(type, {"variant", "optional"}) == 0 ? Shape::variant : Shape::optional;
            result.reference = location(description.at("selector-field-location"));
            if (result.shape == Shape::optional) result.add_child(child(description));
            for (const Json& option : part(description, "options")) {
                result.add_child(child(option));
            }
        }
        result.alignment =
            std::max(result.alignment, checked_alignment(number(description, "minimum-alignment", 1)));
        return result;
    }

    Metadata& metadata_;
    std::map<std::string, Declaration> aliases_;
};

/// Throws Error before the parser can take too much time or memory.
Json parse_fragment(std::string_view text, Budget& budget) {
    using enum Json::parse_event_t;
    std::array<std::size_t, deepest_json + 2> siblings{};
    return Json::parse(text, [&](int depth, Json::parse_event_t event, Json& parsed) {
        if (depth > deepest_json)
            throw Error("the JSON is nested over " + std::to_string(deepest_json) +
                        " deep; declare flatter types");
        if (event == object_start || event == array_start) siblings[depth + 1] = 0;
        // The library searches the keys before each key, and the elements before each object. An object that
        // grows is copied with all that is in it.
        if (event == key || event == object_end) {
            budget.add_steps(siblings[depth] / 4);
        } else if (event != array_end) {
            budget.add_steps(sizeof parsed + depth);
            ++siblings[depth];
        }
        // Whatever is read is an integer, and converting any other real to one is undefined.
        if (event == value && parsed.is_number_float()) {
            const double real = parsed;
            if (!(real >= 0 && real < 0x1p63) || real != std::floor(real)) parsed = parsed.dump();
        }
        return true;
    });
}

/// Says in plain words what the library found wrong with `fragment`, and where in it.
SyntaxError explain(const Json::parse_error& error, std::string_view fragment) {
    constexpr std::string_view blanks = " \t\r\n";
    // The rest of the library's message quotes the input.
    const std::string_view whole = error.what();
    const std::string_view message = whole.substr(0, whole.find("; last read"));
    const auto says = [&](std::string_view part) { return message.find(part) != std::string_view::npos; };

    // The library stops at the last byte that it read.
    const std::size_t place = error.byte - 1;
    if (says("unexpected end of input") || place >= fragment.size()) {
        return {fragment.find_last_not_of(blanks),
                "the fragment ends too early; a closing brace, bracket or quote is missing"};
    }
    const char letter = fragment[place];
    if (says("control character")) {
        return {place, letter == '\n' || letter == '\r'
                           ? "a string lacks its closing quote"
                           : "a tab or other control character in a string needs an escape, such as \\t"};
    }
    if (says("UTF-8")) return {place, "a string is not in UTF-8; save the file in that encoding"};
    if (says("invalid string"))
        return {place, "a backslash in a string starts no valid escape; write \\\\ for a backslash"};

    const std::size_t before = fragment.substr(0, place).find_last_not_of(blanks);
    const char previous = before == std::string_view::npos ? '\0' : fragment[before];
    if (previous == ',' && (letter == '}' || letter == ']' || letter == ','))
        return {before, std::string("JSON allows no comma before '") + letter + "'; remove it"};
    if (letter == '/' || letter == '#') return {place, "JSON has no comments; remove this one"};
    if (letter == '\'') return {place, "JSON needs double quotes, not single ones"};
    if (static_cast<unsigned char>(letter) >= 0x80)
        return {place, "JSON needs plain double quotes and plain spaces, not typographic ones"};
    if (whole.ends_with("expected end of input"))
        return {
            place,
            "text follows the end of the fragment; remove it, or start a new fragment with the byte 0x1E"};
    if (says("object key")) return {place, "expected a key in double quotes"};
    if (says("object separator")) return {place, "expected a colon after the key"};
    if (says("invalid ") || says("parsing value") ||
        (std::isdigit(static_cast<unsigned char>(letter)) && previous == '0'))
        return {place,
                "expected a value: a string in double quotes, a plain decimal number, true, false or null"};
    return {place, std::string("a comma or a closing '") + (says("parsing array") ? ']' : '}') +
                       "' is missing before this"};
}

/// Throws Error for a property whose value is of the wrong type. The library's own message names no property.
void check_types(const Json& parent) {
    constexpr std::string_view numbers[] = {"alignment",
                                            "cycles",
                                            "data-stream-class-id",
                                            "frequency",
                                            "length",
                                            "minimum-alignment",
                                            "preferred-display-base",
                                            "seconds"};
    constexpr std::string_view strings[] = {
        "bit-order", "byte-order", "default-clock-class-id", "encoding", "name", "type", "uid"};
    // The keys in these are the user's own.
    constexpr std::string_view free_form[] = {"attributes", "environment", "extensions", "flags", "mappings"};
    for (const auto& [key, value] : parent.items()) {
        const bool is_id = key == "id";
        const bool wants_string =
            is_id ? parent.contains("frequency") : std::ranges::count(strings, key) != 0;
        const bool wants_number = is_id ? !wants_string : std::ranges::count(numbers, key) != 0;
        if (wants_number ? !value.is_number() : wants_string && !value.is_string()) {
            throw Error("in this fragment, '" + key + "' must be " +
                        (wants_number ? "a whole number without quotes" : "a string") + ", but is " +
                        value.dump(-1, ' ', true).substr(0, 40));
        }
        if (value.is_structured() && std::ranges::count(free_form, key) == 0) check_types(value);
    }
}

void add_fragment(FragmentReader& reader, const Json& fragment, std::size_t offset) {
    if (!fragment.is_object()) throw Error("a fragment must be one JSON object");
    try {
        reader.add(fragment, offset);
    } catch (const Json::type_error&) {
        check_types(fragment);
        throw;
    }
}

}  // namespace

void parse_json_metadata(std::string_view text, Metadata& metadata) {
    if (!text.starts_with('\x1e'))
        throw SyntaxError{0,
                          "in CTF 2, each fragment is a JSON object after the byte 0x1E, which is missing"};
    FragmentReader reader(metadata);
    // Each fragment follows a record separator (RFC 7464).
    for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
        end = std::min(text.find('\x1e', start + 1), text.size());
        const std::string_view fragment = text.substr(start + 1, end - start - 1);
        if (fragment.find_first_not_of(" \t\r\n") == std::string_view::npos) continue;
        try {
            add_fragment(reader, parse_fragment(fragment, metadata.budget), start);
        } catch (const Json::parse_error& error) {
            const SyntaxError found = explain(error, fragment);
            throw SyntaxError{start + 1 + found.offset, found.problem};
        } catch (const Json::exception& error) {
            const std::string_view message = error.what();
            throw SyntaxError{start,
                              "in this fragment," + std::string(message.substr(message.find(']') + 1))};
        } catch (const Error& error) {
            throw SyntaxError{start, error.what()};
        }
    }
}

}  // namespace braid::ctf
