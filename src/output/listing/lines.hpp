#pragma once

#include "text/pen.hpp"

// Two ways to write the same fields. Keys and words must need no escaping.

namespace braid::listing {

/// `0001a2b0 12 exception number=2 return=0x400123`
class TextLine {
public:
    static constexpr bool is_text = true;

    TextLine(Pen start, std::string_view name, unsigned source, std::uint64_t offset,
             std::string_view /*extra*/)
        : pen(start) {
        pen.hex(offset, 8).text(" ").hex(source, 2).text(" ").text(name);
    }

    void number(std::string_view key, std::uint64_t value) { begin(key).decimal(value); }
    void hex(std::string_view key, std::uint64_t value, unsigned width = 1) {
        begin(key).text("0x").hex(value, width);
    }
    void word(std::string_view key, std::string_view value) { begin(key).text(value); }
    void phrase(std::string_view key, std::string_view value) {
        begin(key).text("\"").text(value).text("\"");
    }
    void flag(std::string_view key, bool set) {
        if (set) pen.text(" ").text(key);
    }
    void function(std::string_view name, std::uint64_t offset) {
        pen.text(" in ").text(name);
        if (offset != 0) pen.text("+0x").hex(offset);
    }
    Pen end() { return pen.text("\n"); }

    Pen pen;

private:
    Pen& begin(std::string_view key) { return pen.text(" ").text(key).text("="); }
};

/// `{"name":"exception","source":18,"offset":107184,"fields":{"number":2,"return":"0x400123"}}`
/// Addresses and payloads are strings, since many readers keep only 53 bits of a number.
class JsonLine {
public:
    static constexpr bool is_text = false;

    JsonLine(Pen start, std::string_view name, unsigned source, std::uint64_t offset, std::string_view extra)
        : pen_(start) {
        pen_.text(R"({"name":")").text(name).text("\",").text(extra).text(R"("source":)").decimal(source);
        pen_.text(R"(,"offset":)").decimal(offset).text(R"(,"fields":{)");
    }

    void number(std::string_view key, std::uint64_t value) { begin(key).decimal(value).text(","); }
    void hex(std::string_view key, std::uint64_t value, unsigned width = 1) {
        begin(key).text("\"0x").hex(value, width).text("\",");
    }
    void word(std::string_view key, std::string_view value) { begin(key).text("\"").text(value).text("\","); }
    void phrase(std::string_view key, std::string_view value) { word(key, value); }
    void flag(std::string_view key, bool set) {
        if (set) begin(key).text("true,");
    }
    void boolean(std::string_view key, bool value) { begin(key).text(value ? "true," : "false,"); }
    void function(std::string_view name, std::uint64_t offset) {
        word("function", name);
        number("function_offset", offset);
    }
    Pen end() { return Pen(pen_.place() - (pen_.place()[-1] == ',')).text("}}\n"); }

private:
    Pen& begin(std::string_view key) { return pen_.text("\"").text(key).text("\":"); }

    Pen pen_;
};

}  // namespace braid::listing
