#pragma once

#include <linux/perf_event.h>

#include <string>
#include <vector>

#include "base/descriptor.hpp"

// etm.data is in perf's file form, because only with that form's index does perf cut the trace at each AUX
// record and recognise a TRBE's unframed trace.

namespace braid::record {

class EtmFile {
public:
    struct Event {
        perf_event_attr attributes;
        std::vector<std::uint64_t> identifiers;
    };

    /// Throws Error.
    EtmFile(const std::string& folder, const std::vector<Event>& events, std::string_view first_records);

    /// Appends whole records, and then counts them in the header, so that the file can be read at any moment.
    /// Returns false with errno set, leaving the file as it was, if the disk refuses.
    bool append(std::string_view records);

private:
    Descriptor file_;
    std::uint64_t data_offset_ = 0;
    std::uint64_t data_size_ = 0;
};

/// Adds the index and the build IDs to a folder's etm.data, if it has one, and bundles the binaries. It needs
/// only the files, so it also serves after the recorder was killed. Throws Error.
void finish_etm_file(const std::string& folder);

}  // namespace braid::record
