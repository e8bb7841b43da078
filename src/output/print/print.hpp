#pragma once

#include "output/print/writer.hpp"

namespace braid::output {

enum class LineFormat { text, jsonl, csv };

struct PrintOptions {
    LineFormat format = LineFormat::text;

    bool colour = false;
    /// By source, as `uname -m` says. The flags of system calls depend on it.
    std::vector<std::string> architectures;
    /// For a trace that grows: waits for more, and returns false when none up to that time will come.
    std::function<bool(timeline::Time until)> wait_for_more;
};

/// Writes the chosen events of the reading that `selection` has begun, and then warns of the loss among them.
void print(query::Selection& selection, const PrintOptions& options, const TextBuffer::Sink& sink);

}  // namespace braid::output
