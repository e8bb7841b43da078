#pragma once

#include "formats/capture/firmware/cores.hpp"
#include "formats/capture/images.hpp"
#include "formats/source.hpp"

namespace braid::capture {

/// The events of `sources`, apart from calls. `owner` keeps their bytes and `images`. `followed` is null if
/// no code is followed.
timeline::Streams firmware_streams(const std::vector<FirmwareSource>& sources, const Images& images,
                                   const std::shared_ptr<const void>& owner,
                                   const std::shared_ptr<execution::Trace>& followed, const std::string& name,
                                   formats::Context& context);

}  // namespace braid::capture
