#pragma once

#include <map>
#include <vector>

#include "timeline/change.hpp"

namespace braid::analysis {

using timeline::Time;

/// Since when each source has been complete, as far as the gaps so far say. A time in the future means that
/// a gap is open. What began before that time, and ends now, lies across a gap.
class Coverage {
public:
    explicit Coverage(std::size_t source_count) : sources_(source_count) {}

    void begin_source(std::uint32_t source, Time time) { sources_[source].began = time; }
    /// For the gaps of a whole source or a processor, and the async spans of any.
    void add(const timeline::Gap& gap);

    /// No gap of any kind ends later, which settles most questions at once.
    Time latest_end() const { return latest_end_; }

    /// On every processor.
    Time of_scopes(std::uint32_t source) const { return sources_[source].scopes; }
    Time of_async_spans(std::uint32_t source, const timeline::Process& process) const;
    Time of_kernel(std::uint32_t source) const { return sources_[source].kernel; }
    /// Of the kernel's events on one processor.
    Time of_cpu(std::uint32_t source, std::int32_t cpu) const;
    /// `end_of_time` if it has had no event yet.
    Time start_of(std::uint32_t source) const { return sources_[source].began; }

private:
    struct Source {
        Time began = timeline::end_of_time;
        Time scopes = timeline::no_time;
        Time async_spans = timeline::no_time;
        Time kernel = timeline::no_time;
        /// Of the gaps that are not of one processor.
        Time every_cpu = timeline::no_time;
        std::map<std::int32_t, Time> cpus;
    };

    std::vector<Source> sources_;
    /// By source and process ID, since a gap may begin before its process does. An ID that is used again
    /// within one is taken to be in it too.
    std::map<std::pair<std::uint32_t, std::int32_t>, Time> async_spans_;
    Time latest_end_ = timeline::no_time;
};

}  // namespace braid::analysis
