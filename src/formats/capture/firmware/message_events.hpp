#pragma once

#include <functional>

#include "formats/capture/firmware/code_names.hpp"
#include "formats/capture/firmware/exceptions.hpp"
#include "formats/capture/firmware/text_ports.hpp"
#include "formats/source.hpp"

namespace braid::capture {

/// The events of the ITM and the DWT, other than exceptions. timeline/producers/cortex_m.cpp gives their
/// meanings.
struct ItmClasses {
    explicit ItmClasses(timeline::Catalog& catalog);

    using Class = const timeline::EventClass*;
    Class line;
    Class number;
    /// A write that is part of a line.
    Class text;
    Class sample;
    std::array<Class, 4> watchpoints;
    Class match;
    Class wrap;
    Class resume;
    Class timestamp;
    Class other;
};

/// One source whose messages become events.
struct MessageSource {
    /// Starts a reading.
    std::function<std::unique_ptr<MessageReader>()> open;
    CoreThread thread;
    /// For warnings.
    std::string file;
    TextPorts text_ports;
    std::shared_ptr<const ExceptionClasses> exceptions;
    /// Null unless it is an ITM.
    std::shared_ptr<const ItmClasses> classes;
    std::shared_ptr<CodeNames> code_names;
};

std::unique_ptr<timeline::Stream> message_events(MessageSource source, formats::Context& context);

}  // namespace braid::capture
