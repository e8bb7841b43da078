#pragma once

#include "export/profiles.hpp"
#include "timeline/alignment.hpp"

namespace braid::exports {

/// One run of `braid export`: the traces, and what is wanted of them.
struct Job {
    timeline::Context& context;
    const std::vector<timeline::SourceInfo>& sources;
    const std::vector<timeline::Alignment>& alignments;
    timeline::Streams streams;

    timeline::Filter& filter;
    bool is_filtered = false;
    Range range;
    /// A glob; empty for every file.
    std::string binary;
    std::optional<FoldedStacks::Kind> stacks;
};

struct Format {
    enum class Content : std::uint8_t { events, stacks, profile };

    const char* name;
    Content content;
    PendingOutput::Kind kind;
    /// Does not commit the output.
    void (*write)(Job& job, PendingOutput& output);
};

std::span<const Format> formats();

}  // namespace braid::exports
