#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "base/byte_reader.hpp"
#include "kernel_abi/tracepoint_format.hpp"

namespace braid::kernel_abi {

inline constexpr std::string_view tracing_magic = "\x17\x08\x44tracing";

/// The copies of tracefs files that start a trace.dat, and that perf embeds in the same layout
/// (trace-cmd.dat.v6(5)). Views point into the bytes that were read. Each function throws Error if its part
/// is malformed, and keeps what it had read by then.
struct TracingData {
    /// Reads from the magic to the page size, and gives `reader` the byte order that it finds.
    void read_preamble(ByteReader& reader);
    void read_ring_headers(ByteReader& reader);
    void read_tracer_formats(ByteReader& reader);
    void read_event_formats(ByteReader& reader);
    void read_kallsyms(ByteReader& reader);
    void read_strings(ByteReader& reader);
    void read_thread_names(ByteReader& reader);
    /// All but the preamble, in the order of perf and of version 6.
    void read_sections(ByteReader& reader);
    /// Takes the formats from a tracefs `events` folder, or a copy of one, instead.
    void read_folder(const std::string& events);

    std::string_view version;
    std::endian order = std::endian::little;
    /// The kernel's, once the ring headers are read: a 32-bit program can trace a 64-bit kernel.
    unsigned long_size = 8;
    std::uint32_t page_size = 0;
    std::map<std::uint64_t, EventFormat> formats;  ///< By ID
    std::string_view kallsyms;
    /// Constant strings by their kernel address: `trace_printk` formats and the like.
    std::unordered_map<std::uint64_t, std::string> strings;
    std::unordered_map<std::int32_t, std::string_view> thread_names;

private:
    void add_format(std::string_view system, std::string_view text);
    void read_system(ByteReader& reader, std::string_view system);

    std::deque<std::string> texts_;
    std::size_t format_bytes_ = 0;
};

/// The texts of `format` files, by the name of their system.
using FormatsBySystem = std::map<std::string, std::vector<std::string>>;

/// Writes what TracingData reads, in this machine's byte order and sizes.
std::string make_tracing_data(const std::string& header_page, const std::string& header_event,
                              const FormatsBySystem& systems);

}  // namespace braid::kernel_abi
