#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include <braid/coresight/config.hpp>
#include <braid/coresight/packet.hpp>

#include <string>

namespace braid::opencsd {

/// Whether OpenCSD has an element for this one.
bool has_counterpart(const coresight::Element& element);

/// Overwrites `out`, apart from the context and instruction set, which last until an element changes them.
void translate(const coresight::Element& element, coresight::Protocol protocol, ocsd_generic_trace_elem& out);

/// A line of the packet printer.
std::string describe_packet(const coresight::Packet& packet, coresight::Protocol protocol);

}  // namespace braid::opencsd
