#pragma once

#include "base/byte_reader.hpp"
#include "timeline/batch.hpp"

namespace braid::lttng0 {

/// The sizes of C's types where a marker was compiled.
struct Machine {
    std::endian order = std::endian::little;
    unsigned int_size = 4;
    unsigned long_size = 4;
    unsigned pointer_size = 4;
    unsigned size_t_size = 4;
    bool aligns = false;
};

/// An event's layout, from a format such as `ip #p%ld syscall_id #2u%u`: each field has a name, then perhaps
/// the type that is recorded after `#`, then the type that was passed after `%`.
class Marker {
public:
    /// Throws Error for a format that cannot be laid out.
    Marker(std::string name, std::string_view format, const Machine& machine, timeline::Catalog& catalog);

    const timeline::EventClass* event_class() const { return event_class_; }

    /// `reader` counts its position from the start of the sub-buffer, for alignment. Throws CutShort.
    void read(ByteReader& reader, timeline::Event& event, timeline::Arena& arena) const;

private:
    const timeline::EventClass* event_class_ = nullptr;
    bool aligns_ = false;
    unsigned alignment_ = 1;
};

}  // namespace braid::lttng0
