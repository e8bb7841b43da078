#pragma once

#include <cstdint>
#include <string_view>

/// What the recorder and the reader agree on about probes; see docs/recording-format.md.
namespace braid::kernel_abi {

/// The type of a probe's argument.
struct ProbeType {
    enum class Kind : std::uint8_t { unsigned_integer, signed_integer, real, boolean, pointer, text };

    std::string_view name;
    Kind kind;
    /// In bytes, in the program. Only 64-bit programs are probed.
    std::uint8_t size;
};

inline constexpr ProbeType probe_types[] = {
    {"u8", ProbeType::Kind::unsigned_integer, 1},
    {"u16", ProbeType::Kind::unsigned_integer, 2},
    {"u32", ProbeType::Kind::unsigned_integer, 4},
    {"u64", ProbeType::Kind::unsigned_integer, 8},
    {"i8", ProbeType::Kind::signed_integer, 1},
    {"i16", ProbeType::Kind::signed_integer, 2},
    {"i32", ProbeType::Kind::signed_integer, 4},
    {"i64", ProbeType::Kind::signed_integer, 8},
    {"long", ProbeType::Kind::signed_integer, 8},
    {"ulong", ProbeType::Kind::unsigned_integer, 8},
    {"f32", ProbeType::Kind::real, 4},
    {"f64", ProbeType::Kind::real, 8},
    {"bool", ProbeType::Kind::boolean, 1},
    {"ptr", ProbeType::Kind::pointer, 8},
    {"str", ProbeType::Kind::text, 8},
};

/// Null if there is none of that name.
constexpr const ProbeType* find_probe_type(std::string_view name) {
    for (const ProbeType& type : probe_types) {
        if (type.name == name) return &type;
    }
    return nullptr;
}

inline constexpr std::string_view probe_table_name = "probes.tsv";

}  // namespace braid::kernel_abi
