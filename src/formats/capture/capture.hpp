#pragma once

#include <braid/coresight/decoder.hpp>

#include <deque>

#include "formats/capture/choices.hpp"
#include "formats/capture/images.hpp"
#include "formats/capture/input.hpp"
#include "formats/capture/options.hpp"

namespace braid::capture {

/// One buffer, ready to decode.
struct Buffer {
    std::string name;  ///< Empty for a bare capture
    Input input;
    coresight::Layout layout;
    std::vector<std::string> source_names;  ///< In the layout's order, where there are any
    bool is_filtered = false;               ///< Sources were left out on request
    std::vector<std::string> core_names;    ///< Like `source_names`
    std::vector<Bytes> parts;               ///< Its bytes, where they are only some of the input's

    /// Null if no source takes `id`.
    const coresight::Source* find_source(std::size_t id) const;
};

/// A snapshot or a bare buffer, with the user's options applied. Prints warnings about what it leaves out.
class Capture {
public:
    explicit Capture(const Options& options);

    std::vector<Buffer>& buffers() { return buffers_; }
    const Images& images() const { return images_; }

    /// Whether there are any images or dumps.
    bool has_code() const { return has_code_; }

    /// Whether trace that was asked for had to be left out.
    bool is_incomplete() const { return is_incomplete_; }

private:
    void open_snapshot(const Options& options);
    void open_bare(const Options& options);

    Images images_;
    std::deque<coresight::Memory> memories_;
    std::vector<Buffer> buffers_;
    bool has_code_ = false;
    bool is_incomplete_ = false;
};

}  // namespace braid::capture
