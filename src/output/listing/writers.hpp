#pragma once

#include <unordered_map>

#include "execution/code_map.hpp"
#include "formats/capture/capture.hpp"
#include "output/listing/options.hpp"
#include "text/buffer.hpp"
#include "text/pen.hpp"

namespace braid::listing {

using capture::Buffer;
using capture::Images;

inline std::string_view name_of(coresight::Isa isa) {
    constexpr std::string_view names[] = {"A32", "T32", "A64", "ThumbEE", "Jazelle", "unknown"};
    return names[static_cast<int>(isa)];
}

/// Enough for any line without a name in it.
constexpr std::size_t line_room = 512;

// Each writer goes on from `out` in `text`, and returns the new end.

/// Writes the element lines of OpenCSD's `trc_pkt_lister -decode_only`.
char* write_opencsd(std::span<const coresight::Element> elements, const Buffer& buffer, TextBuffer& text,
                    char* out);

/// Writes the `text` and `jsonl` formats, which hold the same fields. Each thread needs its own.
class FieldWriter {
public:
    FieldWriter(Format format, const Buffer& buffer, const Images& images);

    char* write(std::span<const coresight::Element> elements, TextBuffer& text, char* out);
    char* write(std::span<const coresight::Packet> packets, TextBuffer& text, char* out);
    /// For elements whose code depends on who ran them. Other threads may use the space too.
    char* write(std::span<const coresight::Element> elements, execution::Space& space, TextBuffer& text,
                char* out);
    /// For the lines from now on.
    void name_buffer(const Buffer& buffer);

private:
    struct Function {
        std::string_view name;  ///< Escaped for the format; empty if there is none
        std::uint64_t offset = 0;
    };

    struct Recent {
        std::uint64_t address = UINT64_MAX;
        const execution::Space* space = nullptr;
        Function function;
    };

    template <class Line, class Item>
    char* write_lines(std::span<const Item> items, TextBuffer& text, char* out);
    template <class Line>
    char* write_lines(std::span<const coresight::Element> elements, execution::Space& space, TextBuffer& text,
                      char* out);
    template <class Line, class Item>
    char* write_line(const Item& item, Function function, TextBuffer& text, char* out);
    std::string escaped(const std::string& name) const;
    Function function_at(std::uint64_t address);
    Function function_at(std::uint64_t address, execution::Space& space);
    [[gnu::noinline]] Function look_up(std::uint64_t address, execution::Space& space);

    static constexpr std::size_t recent_count = 8191;

    bool is_json_;
    std::string buffer_field_;
    const Images& images_;
    std::unordered_map<const void*, std::string> names_;
    std::vector<Recent> recent_;
};

}  // namespace braid::listing
