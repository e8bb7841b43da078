#pragma once

#include "formats/perf/order.hpp"
#include "timeline/batch.hpp"
#include "timeline/catalog.hpp"

namespace braid::perf {

/// Turns each kernel_abi::ProcessNote into a `braid:arguments` or a `braid:status`.
class ProcessNotes {
public:
    ProcessNotes(const Header& header, timeline::Catalog& catalog);

    /// For a PERF_RECORD_READ. It passes over the kernel's own. Throws CutShort.
    void add(const TimedRecord& record, Time time, timeline::Batch& batch) const;

private:
    timeline::Value split(std::string_view arguments, timeline::Arena& arena) const;

    std::endian order_;
    const timeline::Type* list_type_ = nullptr;
    /// Null unless braid's recorder may have written the file.
    const timeline::EventClass* arguments_class_ = nullptr;
    const timeline::EventClass* status_class_ = nullptr;
};

}  // namespace braid::perf
