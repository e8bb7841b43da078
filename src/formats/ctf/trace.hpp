#pragma once

#include "formats/ctf/event_stream.hpp"

namespace braid::ctf {

/// The bytes of one trace, on disk or in memory.
struct TraceFiles {
    /// For messages and `braid info`.
    std::string path;
    NamedBytes metadata;
    std::vector<NamedBytes> streams;
    /// Keeps the bytes alive.
    std::shared_ptr<const void> owner;
};

/// Maps the files of a folder that has `metadata`. One that cannot be read is a warning.
TraceFiles map_trace_folder(const std::string& folder, timeline::Warnings& warnings);

class Trace {
public:
    /// `metadata` is that of `files`, from read_metadata. Throws Error if it cannot be used.
    Trace(Metadata metadata, TraceFiles files, formats::Context& context);

    const formats::SourceInfo& info() const { return info_; }

    std::shared_ptr<const TraceData> data() const { return data_; }
    /// Starts reading the streams whose first file's name ends in `suffix`. They may outlive this object.
    timeline::Streams streams(std::string_view suffix = "") const;
    /// One, or as many as went into an export.
    std::vector<formats::Source> sources() const;

private:
    void group_files();

    formats::Context& context_;
    std::shared_ptr<TraceData> data_;
    formats::SourceInfo info_;
    /// Those of an export of several.
    std::vector<process::Source> exported_sources_;
    /// The files of each stream, in order.
    std::vector<std::vector<const NamedBytes*>> groups_;
};

/// Opens every trace in and below a folder, or the trace whose `metadata` file is named. What lies between
/// the CTF traces is offered to `open_other`, as an Input without its head; a folder that it takes is not
/// entered.
std::vector<formats::Source> open_traces(const formats::Input& input, formats::Context& context,
                                         formats::Opener open_other);

}  // namespace braid::ctf
