#pragma once

#include "formats/ctf/layout.hpp"

namespace braid::ctf {

/// A stream file, or memory that stands for one.
struct NamedBytes {
    std::string name;
    Bytes bytes;
    /// The file is known to have been longer.
    bool lacks_end = false;
    /// It is a MappedFile.
    bool is_mapped = false;
};

/// For Event::pid_namespace. The kernel numbers namespaces from the lowest that is free, so the last bits
/// tell them apart.
inline std::uint16_t short_namespace(std::uint64_t inode) {
    return inode == 0 ? 0 : static_cast<std::uint16_t>(inode | 0x8000);
}

struct Packet {
    const StreamLayout* layout = nullptr;
    /// Bytes, within the file.
    std::uint64_t offset = 0;
    std::uint64_t next_offset = 0;
    /// Bits, within the packet.
    std::uint64_t events_start = 0;
    std::uint64_t events_end = 0;
    /// The file ends before the packet does.
    bool is_cut = false;
    bool has_wrong_size = false;
    const timeline::Value* context_values = nullptr;
};

/// Reads packet headers and contexts into registers.
class PacketReader {
public:
    explicit PacketReader(const TraceLayout& trace) : trace_(trace), registers_(trace.register_count) {}

    /// The first sound packet from `offset` on, warning of what it skips if there are `warnings`.
    std::optional<Packet> find(const NamedBytes& file, std::uint64_t offset, timeline::Warnings* warnings);

    /// Returns the offset of a later packet that still begins before `time`, close to the last that does, or
    /// else of the one after `packet`. That must be the packet just read, and have a 64-bit time.
    std::uint64_t skip_towards(const NamedBytes& file, const Packet& packet, timeline::Time time);

    /// Whether the file has nothing from `offset` on but the unused part of a dump.
    bool is_padding(const NamedBytes& file, std::uint64_t offset) const;

    std::uint64_t* registers() { return registers_.data(); }

private:
    /// Returns what is wrong, or null.
    const char* read(Bytes rest, Packet& packet);
    const char* decode_packet(Bytes rest, Cursor& cursor, Packet& packet);
    bool starts_a_chain(Bytes file, std::uint64_t offset, const StreamLayout* layout, std::uint64_t instance);

    const TraceLayout& trace_;
    std::vector<std::uint64_t> registers_;
    timeline::Arena arena_;
};

}  // namespace braid::ctf
