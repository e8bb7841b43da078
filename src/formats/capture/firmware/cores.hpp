#pragma once

#include "execution/etm_trace.hpp"
#include "formats/capture/firmware/survey.hpp"

namespace braid::capture {

/// An ITM, or the ETM of an M-profile core.
struct FirmwareSource {
    SourceTrace trace;
    execution::EtmUnit unit;
    /// Its place in EtmCapture::sinks and `slices`.
    std::size_t buffer = 0;
    Survey survey;
    /// Its code is at hand, so it stays a part of the instruction trace.
    bool is_followed = false;
    Dating dating;

    bool is_itm() const { return trace.source.config.protocol == coresight::Protocol::itm; }
};

/// `unit` of a capture whose sinks each have one slice.
SourceTrace trace_of(const execution::EtmCapture& capture, std::size_t buffer,
                     const execution::EtmUnit& unit);

/// Finds those of `capture`, and removes from it the ones that are not followed.
std::vector<FirmwareSource> take_firmware_sources(execution::EtmCapture& capture, bool has_code);

}  // namespace braid::capture
