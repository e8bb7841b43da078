#pragma once

#include "recording/description.hpp"

// An LTTng-UST provider describes an event in pieces, with C types, which the preprocessor cannot turn into a
// description. It leaves records in the section `braid_lttng` instead. The library at load time, and the
// tools from the file, compose the same description from them.
//
// A record has the frame of a description. Its first number is its kind, and its first text is its name.
//
// | Kind          | Further texts               | Further numbers                                      |
// |---------------|-----------------------------|------------------------------------------------------|
// | event         | its class's name            |                                                      |
// | level         |                             | the log level                                        |
// | class         | per field: name, code       | per field: element size (negative if signed), length |
// | enumeration   | per mapping: label          | per mapping: follows the last, lowest, highest       |
//
// A code is `i`nteger, `f`loat, `s`tring, `a`rray or se`q`uence, then `x` for hexadecimal, `n` for network
// order or `t` for text; or `e` and an enumeration's name.

namespace braid::recording {

class LttngRecord : public Frame {
public:
    enum class Kind { event = 'e', level = 'l', event_class = 'c', enumeration = 'n' };

    /// Checks the frame of the record at `bytes`, of either byte order.
    bool open(const unsigned char* bytes, size_t available);

    explicit operator bool() const { return text_ != nullptr; }
    bool is(Kind kind) const { return number(0) == static_cast<int64_t>(kind); }
    const char* name() const { return text_; }
    /// The text after `text`, which is one of this record's; null after the last.
    const char* after(const char* text) const;
};

/// A whole description in this machine's byte order, and its parts.
struct ComposedDescription {
    /// From malloc. Null if memory is lacking, or the records are damaged or incomplete.
    unsigned char* bytes;
    size_t size;
    const void* numbers;
    size_t number_count;
    const char* fields;
    const char* name;
};

/// `level` may be empty.
ComposedDescription compose_description(const LttngRecord& event, const LttngRecord& event_class,
                                        const LttngRecord& level, const LttngRecord* enumerations,
                                        size_t enumeration_count);

}  // namespace braid::recording
