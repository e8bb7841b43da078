#include "formats/ctf/tsdl_types.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/error.hpp"

namespace braid::ctf {
namespace {

using Token = TsdlLexer::Token;

std::uint8_t display_base(const TsdlValue& value) {
    constexpr std::pair<std::string_view, std::uint8_t> names[] = {
        {"16", 16},   {"hexadecimal", 16}, {"hex", 16}, {"x", 16}, {"X", 16},     {"p", 16}, {"8", 8},
        {"octal", 8}, {"oct", 8},          {"o", 8},    {"2", 2},  {"binary", 2}, {"b", 2}};
    for (const auto& [name, base] : names) {
        if (value.text == name) return base;
    }
    return 10;
}

}  // namespace

TsdlValue TsdlValue::take(TsdlLexer& lexer) {
    if (lexer.token() == Token::string) return {.text = lexer.take_string()};
    if (lexer.token() == Token::word) return {.text = lexer.take_path()};
    const __int128_t number = lexer.take_number();
    return {number, (number < 0 ? "-" : "") +
                        std::to_string(static_cast<std::uint64_t>(number < 0 ? -number : number))};
}

__int128_t TsdlValue::as_number() const {
    if (!number) throw Error("'" + text + "' is not a number");
    return *number;
}

std::uint64_t TsdlValue::as_unsigned() const {
    if (as_number() < 0) throw Error(text + " must not be negative");
    return static_cast<std::uint64_t>(*number);
}

bool TsdlValue::as_boolean() const {
    if (text == "true" || text == "TRUE" || text == "1") return true;
    if (text == "false" || text == "FALSE" || text == "0") return false;
    throw Error("'" + text + "' is neither true nor false");
}

std::optional<std::endian> TsdlValue::as_byte_order() const {
    if (text == "native") return std::nullopt;
    if (text == "le") return std::endian::little;
    if (text == "be" || text == "network") return std::endian::big;
    throw Error("'" + text + "' is not a byte order (le, be, network or native)");
}

void TsdlTypes::enter_scope() {
    scopes_.emplace_back();
}

bool TsdlTypes::accept_alias() {
    if (lexer_.accept("typealias")) {
        metadata_.budget.add_parts(1);
        Declaration type = take_dimensions(take_type());
        lexer_.expect(":=");
        scopes_.back().types[take_type_name(nullptr)] = std::move(type);
        return true;
    }
    if (!lexer_.accept("typedef")) return false;
    std::string name;
    const Declaration type = take_type(&name);
    do {
        Declaration named = take_declarator(counted_copy(type), std::exchange(name, {}));
        scopes_.back().types[named.name] = named;
    } while (lexer_.accept(","));
    return true;
}

Declaration TsdlTypes::take_type(std::string* declared_name) {
    using enum Declaration::Shape;
    check_depth(++nesting_);
    lexer_.accept("const");
    Declaration type;
    if (lexer_.accept("integer")) {
        type = take_basic_type({.shape = number});
    } else if (lexer_.accept("floating_point")) {
        type = take_basic_type({.shape = number, .kind = timeline::Kind::real});
    } else if (lexer_.accept("string")) {
        type = {.shape = terminated_text, .alignment = 8};
        if (lexer_.at("{")) type = take_basic_type(std::move(type));
    } else if (lexer_.accept("enum")) {
        type = take_enumeration();
    } else if (lexer_.at("struct") || lexer_.at("variant")) {
        type = take_compound(std::string(lexer_.take_word()));
    } else {
        type = look_up(take_type_name(declared_name));
    }
    --nesting_;
    return type;
}

std::string TsdlTypes::take_type_name(std::string* declared_name) {
    std::string name;
    while (lexer_.token() == Token::word || lexer_.at("*")) {
        if (!lexer_.at("const")) name.append(name.empty() ? "" : " ").append(lexer_.spelling());
        lexer_.advance();
    }
    if (name.empty()) lexer_.fail_expecting("a type");
    if (const std::size_t space = name.rfind(' '); declared_name && space != std::string::npos) {
        *declared_name = name.substr(space + 1);
        name.resize(space);
    }
    return name;
}

Declaration TsdlTypes::take_basic_type(Declaration type) {
    std::uint32_t alignment = 0;
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
        const std::string_view key = lexer_.take_word();
        lexer_.expect("=");
        const TsdlValue value = TsdlValue::take(lexer_);
        if (key == "size" || key == "mant_dig") {
            type.bits = checked_size(value.as_unsigned());
        } else if (key == "exp_dig") {
            type.exponent_bits = checked_size(value.as_unsigned());
        } else if (key == "align") {
            alignment = checked_alignment(value.as_unsigned());
        } else if (key == "signed") {
            if (value.as_boolean() && type.is_integer()) type.kind = timeline::Kind::signed_integer;
        } else if (key == "byte_order") {
            type.order = value.as_byte_order();
        } else if (key == "base") {
            type.base = display_base(value);
        } else if (key == "encoding") {
            type.is_character = value.text != "none" && value.text != "NONE";
        } else if (key == "map" && value.text.starts_with("clock.")) {
            type.clock_name = value.text.substr(6, value.text.rfind('.') - 6);
        }
        lexer_.expect(";");
    }
    if (type.shape != Declaration::Shape::number) return type;
    if (type.bits == 0) throw Error("a number has no size");
    // The sign takes the place of the mantissa's implied digit.
    if (type.kind == timeline::Kind::real) type.bits += type.exponent_bits;
    type.alignment = alignment != 0 ? alignment : type.bits % 8 == 0 ? 8 : 1;
    return type.is_integer() && type.bits > 64 ? type.as_blob() : type;
}

Declaration TsdlTypes::take_enumeration() {
    const std::string name = lexer_.token() == Token::word ? "enum " + std::string(lexer_.take_word()) : "";
    if (!lexer_.at(":") && !lexer_.at("{")) return look_up(name);
    Declaration type = lexer_.accept(":") ? take_type() : look_up("int");
    if (!type.is_integer()) throw Error("an enumeration must be based on an integer");
    type.labels.clear();
    lexer_.expect("{");
    for (std::uint64_t next = 0; !lexer_.accept("}");) {
        timeline::Label label{TsdlValue::take(lexer_).text, next, next};
        if (lexer_.accept("=")) {
            const __int128_t lowest = lexer_.take_number();
            const __int128_t highest = lexer_.accept("...") ? lexer_.take_number() : lowest;
            if (highest < lowest) throw Error("the range of '" + label.name + "' ends before it starts");
            label.lowest = static_cast<std::uint64_t>(lowest);
            label.highest = static_cast<std::uint64_t>(highest);
        }
        next = label.highest + 1;
        metadata_.budget.add_steps(sizeof label);
        type.labels.push_back(std::move(label));
        if (!lexer_.at("}")) lexer_.expect(",");
    }
    if (!name.empty()) scopes_.back().types[name] = counted_copy(type);
    return type;
}

Declaration TsdlTypes::take_compound(const std::string& keyword) {
    const bool is_variant = keyword == "variant";
    std::string name = lexer_.token() == Token::word ? keyword + " " + std::string(lexer_.take_word()) : "";
    while (lexer_.accept("*")) {
        name += " *";
    }
    std::optional<Reference> selector;
    if (is_variant && lexer_.accept("<")) {
        selector = make_reference(lexer_.take_path());
        lexer_.expect(">");
    }
    const bool has_body = lexer_.at("{") || name.empty();
    if (has_body && !name.empty()) metadata_.budget.add_parts(1);
    Declaration type{.shape = is_variant ? Declaration::Shape::variant : Declaration::Shape::structure};
    if (has_body) {
        take_members(type);
    } else {
        type = look_up(name);
    }
    if (selector && type.shape != Declaration::Shape::variant) throw Error("'" + name + "' is not a variant");
    if (selector) type.reference = selector;
    if (!is_variant && lexer_.accept("align")) {
        lexer_.expect("(");
        type.alignment = std::max(type.alignment, checked_alignment(TsdlValue::take(lexer_).as_unsigned()));
        lexer_.expect(")");
    }
    if (has_body && !name.empty()) scopes_.back().types[name] = counted_copy(type);
    return type;
}

void TsdlTypes::take_members(Declaration& compound) {
    lexer_.expect("{");
    enter_scope();
    if (compound.shape == Declaration::Shape::structure) scopes_.back().structure = &compound;
    for (; !lexer_.accept("}"); lexer_.expect(";")) {
        if (accept_alias()) continue;
        std::string name;
        Declaration type = take_type(&name);
        if (name.empty() && lexer_.at(";")) continue;
        if (name.empty()) name = lexer_.take_word();
        if (lexer_.at(";")) {
            compound.add_child(take_declarator(std::move(type), std::move(name)));
            continue;
        }
        compound.add_child(take_declarator(type, name));
        while (lexer_.accept(",")) {
            compound.add_child(take_declarator(counted_copy(type), ""));
        }
    }
    leave_scope();
}

Declaration TsdlTypes::take_declarator(Declaration type, std::string name) {
    metadata_.budget.add_parts(1);
    if (name.empty()) name = lexer_.take_word();
    if (lexer_.accept(":")) {
        const std::uint32_t bits = checked_size(TsdlValue::take(lexer_).as_unsigned());
        if (!type.is_integer() || bits > type.bits) throw Error("'" + name + "' is no possible bit-field");
        type.bit_field_unit = checked_alignment(std::exchange(type.bits, bits));
        type.alignment = 1;
    } else {
        type = take_dimensions(std::move(type));
    }
    type.name = std::move(name);
    type.serial = ++last_serial_;
    return type;
}

Declaration TsdlTypes::take_dimensions(Declaration type) {
    std::vector<TsdlValue> lengths;
    while (lexer_.accept("[")) {
        lengths.push_back(TsdlValue::take(lexer_));
        lexer_.expect("]");
        check_depth(lengths.size());
        metadata_.budget.add_parts(1);
    }
    for (TsdlValue& length : std::views::reverse(lengths)) {
        if (type.shape == Declaration::Shape::number && type.is_character && type.bits == 8 &&
            type.alignment == 8) {
            type = {.shape = Declaration::Shape::sized_text, .alignment = 8};
        } else {
            type = Declaration::array_of(std::move(type));
        }
        if (length.text.starts_with("env.")) {
            const std::string value = metadata_.variable(length.text.substr(4));
            metadata_.budget.add_steps(metadata_.environment.size() + value.size());
            TsdlLexer variable(value);
            variable.advance();
            length = TsdlValue::take(variable);
        }
        if (length.number) {
            type.length = length.as_unsigned();
        } else {
            type.reference = make_reference(length.text);
        }
    }
    return type;
}

Reference TsdlTypes::make_reference(std::string_view path) const {
    constexpr std::string_view prefixes[] = {"trace.packet.header.", "stream.packet.context.",
                                             "stream.event.header.", "stream.event.context.",
                                             "event.context.",       "event.fields."};
    Reference reference;
    const auto prefix = std::ranges::find_if(prefixes, [&](auto text) { return path.starts_with(text); });
    if (prefix != std::end(prefixes)) {
        reference.origin = static_cast<Scope>(prefix - prefixes);
        path.remove_prefix(prefix->size());
    }
    for (std::size_t dot = 0; dot != std::string_view::npos; path.remove_prefix(dot + 1)) {
        dot = path.find('.');
        reference.path.emplace_back(path.substr(0, dot));
        metadata_.budget.add_steps(sizeof(std::string));
    }
    if (reference.origin) return reference;
    for (const LexicalScope& scope : scopes_) {
        if (!scope.structure) continue;
        metadata_.budget.add_steps(scope.structure->children.size());
        for (const Declaration& member : scope.structure->children) {
            if (member.name == reference.path.front()) reference.anchor = member.serial;
        }
    }
    return reference;
}

Declaration TsdlTypes::look_up(const std::string& name) {
    for (const LexicalScope& scope : std::views::reverse(scopes_)) {
        const auto found = scope.types.find(name);
        if (found != scope.types.end()) return counted_copy(found->second);
    }
    throw Error("the type '" + name + "' is not declared");
}

Declaration TsdlTypes::counted_copy(const Declaration& type) {
    type.charge_copy(metadata_.budget);
    return type;
}

}  // namespace braid::ctf
