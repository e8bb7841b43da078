#pragma once

#include "formats/source.hpp"
#include "timeline/alignment.hpp"

namespace braid::query {

/// Several traces of any formats, with their times on one clock.
class Traces {
public:
    /// Each offset is `TRACE=DURATION`, and moves that trace after whatever alignment is known.
    /// Throws UsageError for a wrong offset, and Error if a trace cannot be opened.
    Traces(const std::vector<std::string>& paths, const std::vector<std::string>& offsets,
           formats::OpenOptions options, timeline::Warnings::Handler on_warning);

    formats::Context& context() { return context_; }
    const std::vector<formats::SourceInfo>& sources() const { return sources_; }
    const std::vector<timeline::Alignment>& alignments() const { return alignments_; }

    /// One for each source. They can be taken once, and must not outlive this.
    timeline::Streams take_streams() { return std::move(streams_); }

private:
    formats::Context context_;
    std::vector<formats::SourceInfo> sources_;
    std::vector<timeline::Alignment> alignments_;
    timeline::Streams streams_;
};

}  // namespace braid::query
