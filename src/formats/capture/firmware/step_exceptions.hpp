#pragma once

#include <map>

#include "execution/trace.hpp"
#include "formats/capture/firmware/exceptions.hpp"

namespace braid::capture {

struct FollowedCore {
    coresight::Protocol protocol = coresight::Protocol::etm4;
    std::shared_ptr<const ExceptionClasses> exceptions;
};

/// The exceptions of the M-profile cores whose code is followed, which are given by their `cpu`. The times
/// are those of their calls.
std::unique_ptr<timeline::Stream> step_exceptions(std::shared_ptr<execution::Trace> trace,
                                                  std::map<std::int32_t, FollowedCore> cores,
                                                  const timeline::Catalog& catalog);

}  // namespace braid::capture
