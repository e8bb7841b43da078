#pragma once

#include "abi/interface.hpp"
#include "formats/source.hpp"

// Everything here throws Error rather than return part of an interface, which would look like a break.

namespace braid::abi {

/// Reads an ELF file, a dump, a trace or a tracefs folder, told apart by content.
Interface read_interface(const std::string& path);

Interface read_binary(const std::string& path);
Interface read_trace(const formats::Input& input);
/// Nothing unless `folder` is tracefs, its `events`, or one system's folder in that; or a copy of one.
std::optional<Interface> read_tracefs(const std::string& folder);

/// The payloads of the events that a catalogue declares.
Interface describe_classes(const timeline::Catalog& catalog);

}  // namespace braid::abi
