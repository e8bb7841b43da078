#pragma once

#include "timeline/alignment.hpp"

namespace braid::timeline {

/// Moves a trace by hand, after whatever alignment is known.
struct Offset {
    /// As the trace was named, or as `braid info` names one source.
    std::string path;
    Time shift = 0;

    /// From `PATH=DURATION`, where the duration may have a sign. Throws UsageError.
    static Offset parse(const std::string& text);
};

/// Several traces of any formats, with their times on one clock.
class Traces {
public:
    /// Throws Error if one cannot be opened.
    Traces(const std::vector<std::string>& paths, const std::vector<Offset>& offsets, OpenOptions options,
           Warnings::Handler on_warning);

    Context& context() { return context_; }
    const std::vector<SourceInfo>& sources() const { return sources_; }
    const std::vector<Alignment>& alignments() const { return alignments_; }

    /// One for each source. They can be taken once, and must not outlive this.
    Streams take_streams() { return std::move(streams_); }

private:
    Context context_;
    std::vector<SourceInfo> sources_;
    std::vector<Alignment> alignments_;
    Streams streams_;
};

}  // namespace braid::timeline
