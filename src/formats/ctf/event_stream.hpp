#pragma once

#include "formats/ctf/packet.hpp"
#include "timeline/bundle.hpp"

namespace braid::ctf {

class BundleRules;

/// A compiled trace and its data, kept alive by its streams.
struct TraceData {
    TraceLayout layout;
    std::vector<NamedBytes> files;
    std::shared_ptr<const void> owner;
    /// braid's tracer wrote it, so a process or thread of 0 means that the writer did not know it.
    bool is_braids = false;
    /// Those of the latest reading, which its streams share.
    mutable std::shared_ptr<const BundleRules> rules;
};

/// The events of one stream, which goes on from each of `files` to the next.
std::unique_ptr<timeline::Stream> read_events(std::shared_ptr<const TraceData> trace,
                                              std::vector<const NamedBytes*> files,
                                              std::size_t batch_capacity, formats::Context& context);

}  // namespace braid::ctf
