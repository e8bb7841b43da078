#pragma once

#include "formats/ctf/metadata.hpp"
#include "formats/ctf/tsdl_lexer.hpp"

namespace braid::ctf {

/// The right side of `name = value`.
struct TsdlValue {
    std::optional<__int128_t> number;
    /// A string, a dotted name, or the number in decimal.
    std::string text;

    static TsdlValue take(TsdlLexer& lexer);
    /// Each throws Error if the value is of another kind.
    __int128_t as_number() const;
    std::uint64_t as_unsigned() const;
    bool as_boolean() const;
    /// Nothing for `native`.
    std::optional<std::endian> as_byte_order() const;
};

/// Parses TSDL's types and keeps their names. As in C, the grammar depends on which names are types.
class TsdlTypes {
public:
    TsdlTypes(TsdlLexer& lexer, Metadata& metadata) : lexer_(lexer), metadata_(metadata) {}

    void enter_scope();
    void leave_scope() { scopes_.pop_back(); }

    /// Takes a `typedef` or a `typealias` if one comes next, without its semicolon.
    bool accept_alias();
    /// Takes a type. After a named type, the last word is left in `declared_name` if that is given.
    Declaration take_type(std::string* declared_name = nullptr);

private:
    struct LexicalScope {
        std::map<std::string, Declaration, std::less<>> types;
        /// The structure whose body this is.
        const Declaration* structure = nullptr;
    };

    std::string take_type_name(std::string* declared_name);
    Declaration take_basic_type(Declaration type);
    Declaration take_enumeration();
    Declaration take_compound(const std::string& keyword);
    void take_members(Declaration& compound);
    Declaration take_declarator(Declaration type, std::string name);
    Declaration take_dimensions(Declaration type);
    Reference make_reference(std::string_view path) const;
    Declaration look_up(const std::string& name);
    Declaration counted_copy(const Declaration& type);

    TsdlLexer& lexer_;
    Metadata& metadata_;
    std::vector<LexicalScope> scopes_{1};
    std::uint32_t last_serial_ = 0;
    unsigned nesting_ = 0;
};

}  // namespace braid::ctf
