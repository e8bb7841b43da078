#pragma once

#include "timeline/alignment.hpp"

namespace braid::timeline {

/// Several traces of any formats, with their times on one clock.
class Traces {
public:
    /// Each offset is `TRACE=DURATION`, and moves that trace after whatever alignment is known.
    /// Throws UsageError for a wrong offset, and Error if a trace cannot be opened.
    Traces(const std::vector<std::string>& paths, const std::vector<std::string>& offsets,
           OpenOptions options, Warnings::Handler on_warning);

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
