#pragma once

#include <array>
#include <map>

#include "base/bytes.hpp"
#include "formats/ctf/limits.hpp"
#include "timeline/type.hpp"
#include "timeline/warnings.hpp"

/// One description for both versions of CTF, which differ in their metadata alone.
namespace braid::ctf {

/// The parts of a stream, in the order in which they are read.
enum class Scope : std::uint8_t {
    packet_header,
    packet_context,
    event_header,
    common_context,
    specific_context,
    payload,
};

/// The decoder keeps the integers that steer it in registers. These come first; lengths and selectors follow.
namespace registers {
enum : std::uint32_t {
    magic,
    stream_class,
    stream_instance,
    packet_size,
    content_size,
    discarded,
    sequence_number,
    end_time,
    clock,
    event_class,
    pid,
    tid,
    cpu,
    pid_namespace,
    first_free,
};
}  // namespace registers

/// Where the length of an array or the selector of a variant is.
struct Reference {
    /// Without one, the path starts in the enclosing structure.
    std::optional<Scope> origin;
    std::vector<std::string> path;
    /// In TSDL, the `serial` of the member that the first name meant where the type was defined.
    std::uint32_t anchor = 0;
    /// Set once the path is resolved.
    std::uint32_t source_register = 0;
    /// In CTF 2, how many structures further out the path starts.
    std::uint32_t parent_steps = 0;
};

struct Encoding {
    std::uint8_t unit_bytes = 1;
    std::endian order = std::endian::little;
};

/// A field class, with its name where it is a member or an option.
struct Declaration {
    enum class Shape : std::uint8_t {
        structure,
        number,
        variable_integer,
        terminated_text,
        sized_text,
        array,
        variant,
        optional,
    };

    Shape shape = Shape::structure;
    std::string name;
    std::uint32_t serial = 0;
    /// In bits. That of a structure or an array includes its children's.
    std::uint32_t alignment = 1;

    timeline::Kind kind = timeline::Kind::unsigned_integer;
    std::uint32_t bits = 0;
    std::uint32_t exponent_bits = 0;
    /// The trace's, when not given.
    std::optional<std::endian> order;
    bool reversed_bits = false;
    /// A C bit-field does not cross a multiple of this many bits.
    std::uint32_t bit_field_unit = 0;
    std::uint8_t base = 10;
    bool is_character = false;
    bool labels_are_flags = false;
    std::vector<timeline::Label> labels;
    std::string clock_name;
    /// The registers that receive this integer.
    std::vector<std::uint32_t> targets;

    Encoding encoding;
    /// Elements or bytes, unless there is a `reference`.
    std::uint64_t length = 0;
    std::optional<Reference> reference;
    /// Members, options, or the one element.
    std::vector<Declaration> children;
    /// The selector's values that choose this option, or that enable this optional's child.
    std::vector<timeline::Label> chosen_by;
    bool is_trace_uuid = false;

    /// This and its descendants, and their depth, as counted by `add_child`.
    std::uint32_t weight = 1;
    std::uint32_t depth = 1;

    /// Throws Error past the limits on nesting and size, which aliases could otherwise multiply.
    void add_child(Declaration child);
    /// Charges `budget` for a copy of this, but not for the part that receives it.
    void charge_copy(Budget& budget) const;
    bool is_integer() const;
    bool has_target(std::uint32_t target) const;

    static Declaration array_of(Declaration element);
    /// An array of bytes, without its length.
    static Declaration blob();
    /// For what is too wide to be read as a number: its bytes as they are stored.
    Declaration as_blob() const;
};

struct ClockDeclaration {
    std::string name;
    std::string uuid;
    std::uint64_t frequency = 1'000'000'000;
    std::int64_t offset_seconds = 0;
    __int128_t offset_cycles = 0;
    bool from_epoch = false;
};

struct StreamDeclaration {
    std::uint64_t id = 0;
    std::string clock_name;
    Declaration packet_context;
    Declaration event_header;
    Declaration common_context;
};

struct EventDeclaration {
    std::string name;
    std::uint64_t id = 0;
    std::optional<std::uint64_t> stream_id;
    std::optional<std::int64_t> log_level;
    std::string uri;
    Declaration specific_context;
    Declaration payload;
    /// Where it starts in the metadata, for messages.
    std::uint64_t offset = 0;
};

struct Metadata {
    int major_version = 1;
    std::endian order = std::endian::little;
    /// 16 bytes, or none.
    std::string uuid;
    std::vector<std::pair<std::string, std::string>> environment;
    Declaration packet_header;
    std::vector<ClockDeclaration> clocks;
    std::vector<StreamDeclaration> streams;
    std::vector<EventDeclaration> events;
    Budget budget;

    /// Empty if the environment lacks it.
    std::string variable(std::string_view key) const;
};

/// Whether `content` starts as CTF metadata of any kind does.
bool looks_like_metadata(std::string_view content);

/// Reads plain or packetised metadata of either version. A fault after the first event class is a warning,
/// and what came before it is kept; an earlier one is thrown as an Error, as is a spent Budget.
Metadata read_metadata(const std::string& file, Bytes content, timeline::Warnings& warnings);

/// What the two parsers throw, having left in their Metadata all that came before.
struct SyntaxError {
    std::size_t offset = 0;
    std::string problem;
};

void parse_tsdl(std::string_view text, Metadata& metadata);
void parse_json_metadata(std::string_view text, Metadata& metadata);

/// Throws Error unless `bits` is a possible size for a number.
std::uint32_t checked_size(std::uint64_t bits);
/// Throws Error if a type is nested too deep.
void check_depth(std::size_t depth);
/// Throws Error unless `bits` is a power of two of a sensible size.
std::uint32_t checked_alignment(std::uint64_t bits);

}  // namespace braid::ctf
