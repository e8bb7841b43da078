#pragma once

#include "formats/ctf/bundling.hpp"

namespace braid::ctf {

/// Leads a stream through each packet: from one bundle to the next, and to the events between them, which the
/// stream reads singly.
class BundleWalk {
public:
    struct Step {
        /// Nothing has moved, as the batch must end first.
        bool ends_batch = false;
        /// If not null, it is the stream's next event.
        const Bundled::Part* bundle = nullptr;
    };

    /// Without a call, or with no rules, all events come singly. The arguments are those of Bundling.
    void use(std::shared_ptr<const BundleRules> rules, const TraceLayout& layout, const NamedBytes& file,
             std::size_t stream_count, Jobs& jobs);
    /// For the next reading.
    void restart();

    /// `cursor` is at the packet's first event.
    void enter(const Packet& packet, const Cursor& cursor);
    /// Gives up the rest of the packet.
    void leave() {
        unbundled_.reset();
        parts_ = {};
    }

    /// The events before this position are read singly.
    std::uint64_t limit() const { return limit_; }
    bool has_step(const Cursor& cursor) const {
        return cursor.position >= limit_ && (!parts_.empty() || unbundled_);
    }
    /// Goes on to the next bundle, or moves `cursor` to the next events that are read singly.
    Step step(Cursor& cursor, bool batch_is_empty);

private:
    Step take_slice(Cursor& cursor, bool batch_is_empty);
    Step check_names(const Cursor& cursor, bool batch_is_empty);

    std::shared_ptr<const BundleRules> rules_;
    std::unique_ptr<Bundling> bundling_;
    std::uint64_t limit_ = 0;
    std::uint64_t next_packet_ = 0;
    /// What comes after `limit_`, and after that.
    std::span<const Bundled::Part> parts_;
    std::optional<Slice> unbundled_;
    const Bundled* slice_ = nullptr;
    bool is_in_vain_ = false;
};

}  // namespace braid::ctf
