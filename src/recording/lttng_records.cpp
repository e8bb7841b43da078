#include "recording/lttng_records.hpp"

#include <braid/detail/writer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace braid::recording {
namespace {

constexpr uint32_t record_magic = 0x62726C01;
/// LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_LINE
constexpr int default_level = 13;

/// Runs twice: first without places, to measure.
struct Composer {
    const LttngRecord* enumerations;
    size_t enumeration_count;
    unsigned char* numbers = nullptr;
    char* text = nullptr;
    uint32_t number_count = 0;
    uint32_t text_size = 0;

    void add_number(int64_t number) {
        if (numbers) memcpy(numbers + number_count * sizeof number, &number, sizeof number);
        ++number_count;
    }

    void add_letter(char letter) {
        if (text) text[text_size] = letter;
        ++text_size;
    }

    void add_text(const char* piece) {
        for (; *piece; ++piece) {
            add_letter(*piece);
        }
    }

    void add_formatted(const char* format, unsigned value) {
        char piece[16];
        snprintf(piece, sizeof piece, format, value);
        add_text(piece);
    }

    void add_element(int64_t size, bool is_real, const char* suffix) {
        if (*suffix == 't' && (size == 1 || size == -1)) return add_text("char");
        add_formatted(is_real ? "f%u" : size < 0 ? "i%u" : "u%u", 8 * abs(static_cast<int8_t>(size)));
        if (*suffix != 't') add_text(suffix);
    }

    bool add_enumerators(const char* name) {
        const LttngRecord* found = enumerations;
        const LttngRecord* const end = enumerations + enumeration_count;
        while (found != end && strcmp(found->name(), name) != 0) {
            ++found;
        }
        if (found == end) return false;
        uint64_t following = 0;
        size_t index = 1;
        for (const char* label = found->name(); (label = found->after(label)); index += 3) {
            for (const char* letter = label; *letter; ++letter) {
                add_formatted(strchr("%,;", *letter) ? "%%%02X" : "%c", static_cast<unsigned char>(*letter));
            }
            add_letter(',');
            const bool follows = found->number(index) != 0;
            const int64_t highest = follows ? static_cast<int64_t>(following) : found->number(index + 2);
            add_number(follows ? highest : found->number(index + 1));
            add_number(highest);
            following = static_cast<uint64_t>(highest) + 1;
        }
        return true;
    }

    bool add_type(const char* code, int64_t size, int64_t length) {
        if (!*code) return false;
        if (*code == 's') {
            add_text("str");
            return true;
        }
        add_text(*code == 'e' ? "ranges " : *code == 'a' ? "array " : *code == 'q' ? "sequence " : "");
        if (*code == 'a') add_number(length);
        add_element(size, *code == 'f', *code == 'e' ? "" : code + 1);
        if (*code != 'e') return true;
        add_letter(' ');
        return add_enumerators(code + 1);
    }

    bool add_event(const LttngRecord& event, const LttngRecord& event_class, const LttngRecord& level) {
        add_number(0);
        add_formatted("e%u;", level ? static_cast<unsigned>(level.number(1)) : default_level);
        size_t index = 1;
        for (const char* code = event_class.name(); const char* name = event_class.after(code); index += 2) {
            code = event_class.after(name);
            add_text(name);
            add_letter(' ');
            if (!code || !add_type(code, event_class.number(index), event_class.number(index + 1)))
                return false;
            add_letter(';');
            if (index > 2 * most_fields) return false;
        }
        add_letter('\0');
        add_text(event.name());
        add_letter('\0');
        return true;
    }
};

}  // namespace

bool LttngRecord::open(const unsigned char* bytes, size_t available) {
    return Frame::open(bytes, available, record_magic);
}

const char* LttngRecord::after(const char* text) const {
    const char* next = text + strlen(text) + 1;
    return next < text_ + header_.text_size ? next : nullptr;
}

ComposedDescription compose_description(const LttngRecord& event, const LttngRecord& event_class,
                                        const LttngRecord& level, const LttngRecord* enumerations,
                                        size_t enumeration_count) {
    Composer measured{enumerations, enumeration_count};
    if (!measured.add_event(event, event_class, level)) return {};
    const DescriptionHeader header{BRAID_DESCRIPTION_MAGIC_, event.word_size(), measured.number_count,
                                   measured.text_size};
    const size_t text_offset = sizeof header + header.number_count * sizeof(int64_t);
    auto* bytes = static_cast<unsigned char*>(malloc(text_offset + header.text_size));
    if (!bytes) return {};
    memcpy(bytes, &header, sizeof header);
    Composer written{enumerations, enumeration_count, bytes + sizeof header,
                     reinterpret_cast<char*>(bytes + text_offset)};
    written.add_event(event, event_class, level);
    return {bytes,        text_offset + header.text_size,         written.numbers, header.number_count,
            written.text, written.text + strlen(written.text) + 1};
}

}  // namespace braid::recording
