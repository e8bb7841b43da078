#pragma once

#include <deque>
#include <map>

#include "base/jobs.hpp"
#include "formats/ctf/bundler.hpp"
#include "formats/ctf/packet.hpp"

namespace braid::ctf {

/// Bundles the packets of one file of braid's, ahead of their reader and on all cores.
class Bundling {
public:
    /// In bytes.
    static constexpr std::uint32_t shortest_slice = 48;

    /// `stream_count` is that of the trace.
    Bundling(const TraceLayout& layout, const NamedBytes& file, std::size_t stream_count, Jobs& jobs);

    /// For the next reading.
    void follow(std::shared_ptr<const BundleRules> rules);

    /// The events of the packet that `registers` describe, or nothing if they cannot be bundled.
    std::optional<Slice> events_of(const Packet& packet, const std::uint64_t* registers) const;

    /// Bundles the start of `events`. It lasts until the next call. `next_packet` is an offset in the file.
    const Bundled& bundle(const Slice& events, std::uint64_t next_packet);

    /// For its parts that ask. The reader must have had all the events before.
    bool confirm_names(const Bundled& slice);
    /// Whether it was made before its thread had a name, which that has now.
    bool has_new_thread_name(const Bundled& slice) const;

private:
    /// The first slices of several packets.
    struct Task {
        explicit Task(Jobs& jobs) : job(jobs) {}

        std::vector<const std::uint8_t*> starts;
        std::vector<std::shared_ptr<Bundled>> slices;
        Job job;
    };

    Bytes take_read_bytes();
    timeline::Event origin_of(const Slice& events) const;
    void look_ahead();

    const Bundled* find_noted(const Slice& events) const;
    std::shared_ptr<Bundled> prepare(const Slice& events);
    void retire();

    const TraceLayout& layout_;
    const NamedBytes& file_;
    Jobs& jobs_;
    std::uint32_t longest_slice_;
    std::size_t most_tasks_;
    std::shared_ptr<const BundleRules> rules_;

    PacketReader packets_;
    std::uint64_t ahead_ = 0;
    std::size_t released_ = 0;

    std::shared_ptr<Bundled> current_;
    const std::uint8_t* current_start_ = nullptr;
    bool has_learnt_ = false;

    /// Their rows are used again, since new memory is slow to get. An export may still be formatting these.
    std::vector<std::shared_ptr<Bundled>> retired_;
    std::vector<Bundled::Rows> spare_rows_;
    /// Without their rows, by their first bytes.
    std::map<const std::uint8_t*, std::shared_ptr<Bundled>> noted_;
    std::size_t room_for_notes_;
    std::deque<Task> tasks_;
};

}  // namespace braid::ctf
