#pragma once

#include <charconv>
#include <cmath>
#include <concepts>

#include "base/escape.hpp"

namespace braid {

/// Writes JSON from left to right, and places the commas. nlohmann-json would let through the control
/// characters that JSON allows and a terminal obeys.
class Json {
public:
    /// `open` takes `{` or `[`, and `close` its partner.
    Json& open(char bracket) {
        separate() += bracket;
        is_first_ = true;
        return *this;
    }
    Json& close(char bracket) {
        text_ += bracket;
        is_first_ = false;
        return *this;
    }
    Json& key(std::string_view name) {
        add(name).text_ += ':';
        is_first_ = true;
        return *this;
    }

    Json& add(std::string_view text) { return literal(json_string(text)); }
    template <typename Number>
        requires std::is_arithmetic_v<Number>
    Json& add(Number number) {
        if constexpr (std::same_as<Number, bool>) {
            return literal(number ? "true" : "false");
        } else {
            if (!std::isfinite(number)) return null();
            char digits[32];
            return literal({digits, std::to_chars(digits, digits + sizeof digits, number).ptr});
        }
    }
    Json& null() { return literal("null"); }
    Json& member(std::string_view name, const auto& value) { return key(name).add(value); }
    Json& row(const auto&... values) {
        open('[');
        (add(values), ...);
        return close(']');
    }
    Json& list(const auto& values) {
        open('[');
        for (const auto& value : values) {
            add(value);
        }
        return close(']');
    }
    /// An object, from pairs of a name and a value.
    Json& members(const auto& pairs) {
        open('{');
        for (const auto& [name, value] : pairs) {
            member(name, value);
        }
        return close('}');
    }
    /// A value that is JSON already.
    Json& literal(std::string_view text) {
        separate() += text;
        return *this;
    }

    std::string take() { return std::move(text_); }

private:
    std::string& separate() {
        if (!is_first_) text_ += ',';
        is_first_ = false;
        return text_;
    }

    std::string text_;
    bool is_first_ = true;
};

}  // namespace braid
