#include "abi/dump.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/escape.hpp"

namespace braid::abi {
namespace {

using Json = nlohmann::json;

constexpr unsigned dump_version = 1;

template <typename Item>
std::string json_list(const std::vector<Item>& items, const std::string& indent,
                      std::string (*write)(const Item&)) {
    std::string text;
    for (const Item& item : items) {
        text += (text.empty() ? "[\n  " : ",\n  ") + indent + write(item);
    }
    return items.empty() ? "[]" : text + "\n" + indent + "]";
}

std::string write_enumerator(const Enumerator& enumerator) {
    return R"({"label": )" + json_string(enumerator.label) + R"(, "value": )" + to_string(enumerator.lowest) +
           (enumerator.highest == enumerator.lowest ? "" : R"(, "last": )" + to_string(enumerator.highest)) +
           "}";
}

std::string write_field(const Field& field) {
    std::string text = R"({"name": )" + json_string(field.name) + R"(, "type": )" + json_string(field.type);
    if (field.offset) text += R"(, "offset": )" + std::to_string(*field.offset);
    if (!field.slot.empty()) text += R"(, "slot": )" + json_string(field.slot);
    if (!field.enumerators.empty())
        text += R"(, "enumerators": )" + json_list(field.enumerators, "      ", write_enumerator);
    return text + "}";
}

std::string write_event(const Event& event) {
    return R"({"name": )" + json_string(event.name) + R"(, "stable": )" + (event.stable ? "true" : "false") +
           R"(, "fields": )" + json_list(event.fields, "    ", write_field) + "}";
}

bool is_decimal(std::string_view text) {
    return !text.empty() && text[0] != '0' && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_type(std::string_view type) {
    while (type.ends_with(')')) {
        const std::size_t comma = type.rfind(", ");
        type.remove_suffix(1);
        if (type.starts_with("sequence(")) {
            type.remove_prefix(9);
        } else if (type.starts_with("array(") && comma != std::string_view::npos &&
                   is_decimal(type.substr(comma + 2))) {
            type = type.substr(6, comma - 6);
        } else {
            return false;
        }
    }
    for (const std::string_view word :
         {"f32", "f64", "bool", "char", "str", "long", "ulong", "ptr", "struct", "variant"}) {
        if (type == word) return true;
    }
    return (type.starts_with('u') || type.starts_with('i')) && type.size() <= 3 && is_decimal(type.substr(1));
}

/// A JSON object and where it is. A mistyped key is refused, or it would quietly weaken the check.
class Object {
public:
    Object(const Json& json, std::string place, std::initializer_list<std::string_view> keys)
        : json_(json), place_(std::move(place)) {
        if (!json.is_object()) refuse("must be an object");
        for (const auto& item : json.items()) {
            if (std::ranges::find(keys, item.key()) == keys.end())
                refuse("has the unknown key '" + item.key() + "'");
        }
    }

    [[noreturn]] void refuse(const std::string& problem) const {
        throw Error(place_ + " " + problem + "; write the dump again with 'braid abi dump'");
    }
    bool has(const char* key) const { return json_.contains(key); }
    std::string text(const char* key) const { return get(key, &Json::is_string, "a string"); }
    bool flag(const char* key) const { return get(key, &Json::is_boolean, "true or false"); }
    Number number(const char* key) const {
        const Json& value = get(key, &Json::is_number_integer, "an integer");
        return value.is_number_unsigned() ? Number{value.get<std::uint64_t>()} : value.get<std::int64_t>();
    }

    template <typename Item>
    std::vector<Item> list(const char* key, Item (*parse)(const Json&, std::string)) const {
        std::vector<Item> items;
        for (const Json& item : get(key, &Json::is_array, "a list")) {
            items.push_back(parse(item, place_ + "/" + key + "/" + std::to_string(items.size())));
        }
        return items;
    }

private:
    const Json& get(const char* key, bool (Json::*is_right)() const noexcept, const char* wanted) const {
        if (!has(key) || !(json_[key].*is_right)())
            refuse("needs '" + std::string(key) + "' to be " + wanted);
        return json_[key];
    }

    const Json& json_;
    std::string place_;
};

Enumerator parse_enumerator(const Json& json, std::string place) {
    const Object object(json, std::move(place), {"label", "value", "last"});
    return {object.text("label"), object.number("value"),
            object.number(object.has("last") ? "last" : "value")};
}

Field parse_field(const Json& json, std::string place) {
    const Object object(json, std::move(place), {"name", "type", "offset", "slot", "enumerators"});
    Field field{object.text("name"), object.text("type")};
    if (!is_type(field.type)) object.refuse("has the unknown type '" + field.type + "'");
    if (object.has("offset")) {
        field.offset = static_cast<std::uint32_t>(object.number("offset"));
        if (*field.offset != object.number("offset")) object.refuse("has an impossible offset");
    }
    if (object.has("slot")) {
        field.slot = object.text("slot");
        if (field.slot != "__data_loc" && field.slot != "__rel_loc")
            object.refuse("has the unknown slot '" + field.slot + "'");
    }
    if (object.has("enumerators")) field.enumerators = object.list("enumerators", parse_enumerator);
    return field;
}

Event parse_event(const Json& json, std::string place) {
    const Object object(json, std::move(place), {"name", "stable", "fields"});
    return {object.text("name"), object.flag("stable"), object.list("fields", parse_field)};
}

}  // namespace

std::string write_dump(const Interface& interface) {
    std::string text = "{\n  \"braid_abi\": " + std::to_string(dump_version) + ",\n";
    if (interface.word_size) text += "  \"word_size\": " + std::to_string(interface.word_size) + ",\n";
    return text + "  \"events\": " + json_list(interface.events, "  ", write_event) + "\n}\n";
}

Interface parse_dump(std::string_view text, const std::string& name) {
    Json json;
    try {
        json = Json::parse(text);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw Error(name + " is not valid JSON: " + std::string(message.substr(message.find("] ") + 2)));
    }
    if (!json.contains("braid_abi")) throw Error(name + " is JSON, but not from 'braid abi dump'");
    if (json["braid_abi"].is_number_unsigned() && json["braid_abi"] > dump_version)
        throw Error(name + " is a dump from a newer braid; update braid");
    const Object object(json, name + ": #", {"braid_abi", "word_size", "events"});
    if (object.number("braid_abi") != dump_version) object.refuse("has an unknown version");
    Interface interface{.events = object.list("events", parse_event)};
    if (object.has("word_size")) {
        const Number size = object.number("word_size");
        if (size != 4 && size != 8) object.refuse("needs 'word_size' to be 4 or 8");
        interface.word_size = static_cast<unsigned>(size);
    }
    return interface;
}

}  // namespace braid::abi
