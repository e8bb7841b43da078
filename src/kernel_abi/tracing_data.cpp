#include "kernel_abi/tracing_data.hpp"

#include <unistd.h>

#include "base/append_bytes.hpp"
#include "base/folder.hpp"
#include "base/read_whole.hpp"
#include "base/scan.hpp"

namespace braid::kernel_abi {
namespace {

/// All of a kernel's take about 2 MiB. Parsed, they take many times as much as their text.
constexpr std::size_t most_format_mebibytes = 32;

std::string_view named_file(ByteReader& reader, const std::string& name) {
    if (reader.string() != name) throw Error("its " + name + " is missing");
    return as_text(reader.take(reader.u64()));
}

/// The kernel escapes only these three, and not the backslash itself.
std::string unescape_string(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        if (take_prefix(text, "\\n")) {
            plain += '\n';
        } else if (take_prefix(text, "\\t")) {
            plain += '\t';
        } else if (take_prefix(text, "\\\"")) {
            plain += '"';
        } else {
            plain += text.front();
            text.remove_prefix(1);
        }
    }
    return plain;
}

void append_sized(std::string& data, const std::string& text) {
    append_raw(data, static_cast<std::uint64_t>(text.size()));
    data += text;
}

}  // namespace

void TracingData::read_preamble(ByteReader& reader) {
    if (as_text(reader.take(tracing_magic.size())) != tracing_magic) throw Error("its magic number is wrong");
    version = reader.string();
    order = reader.u8() ? std::endian::big : std::endian::little;
    long_size = reader.u8() == 4 ? 4 : 8;
    reader.set_order(order);
    page_size = reader.u32();
}

void TracingData::read_ring_headers(ByteReader& reader) {
    long_size = kernel_long_size(named_file(reader, "header_page"), long_size);
    named_file(reader, "header_event");
}

void TracingData::add_format(std::string_view system, std::string_view text) {
    format_bytes_ += system.size() + text.size();
    if (format_bytes_ > most_format_mebibytes << 20) {
        throw Error("its tracepoint formats take more than the limit of " +
                    std::to_string(most_format_mebibytes) + " MiB");
    }
    if (auto format = parse_format(system, text, long_size))
        formats.try_emplace(format->id, std::move(*format));
}

void TracingData::read_system(ByteReader& reader, std::string_view system) {
    for (auto count = reader.u32(); count > 0; --count) {
        add_format(system, as_text(reader.take(reader.u64())));
    }
}

void TracingData::read_tracer_formats(ByteReader& reader) {
    read_system(reader, "ftrace");
}

void TracingData::read_event_formats(ByteReader& reader) {
    for (auto count = reader.u32(); count > 0; --count) {
        read_system(reader, reader.string());
    }
}

void TracingData::read_kallsyms(ByteReader& reader) {
    kallsyms = as_text(reader.take(reader.u32()));
}

void TracingData::read_strings(ByteReader& reader) {
    for (auto text = as_text(reader.take(reader.u32())); !text.empty();) {
        auto line = take_until(text, '\n');
        const auto address = scan_number(take_until(line, ':'));
        line = trimmed(line);
        if (take_prefix(line, "\"") && line.ends_with('"')) line.remove_suffix(1);
        if (address) strings[*address] = unescape_string(line);
    }
}

void TracingData::read_thread_names(ByteReader& reader) {
    for (auto text = as_text(reader.take(reader.u64())); !text.empty();) {
        auto line = take_until(text, '\n');
        if (const auto tid = scan_number(take_until(line, ' '))) thread_names.try_emplace(*tid, line);
    }
}

void TracingData::read_sections(ByteReader& reader) {
    read_ring_headers(reader);
    read_tracer_formats(reader);
    read_event_formats(reader);
    read_kallsyms(reader);
    read_strings(reader);
    if (version != "0.5") read_thread_names(reader);
}

void TracingData::read_folder(const std::string& events) {
    long_size = kernel_long_size(read_whole(events + "/header_page"), long_size);
    for (const FolderEntry& system : list_folder(events)) {
        if (!system.is_folder) continue;
        const std::string& name = texts_.emplace_back(system.name);
        for (const FolderEntry& event : list_folder(system.path)) {
            add_format(name, texts_.emplace_back(read_whole(event.path + "/format")));
        }
    }
}

std::string make_tracing_data(const std::string& header_page, const std::string& header_event,
                              const FormatsBySystem& systems) {
    std::string data(tracing_magic);
    append_terminated(data, "0.6");
    data += static_cast<char>(std::endian::native == std::endian::big);
    data += static_cast<char>(sizeof(long));
    append_raw(data, static_cast<std::uint32_t>(getpagesize()));
    append_terminated(data, "header_page");
    append_sized(data, header_page);
    append_terminated(data, "header_event");
    append_sized(data, header_event);
    append_raw(data, std::uint32_t{0});  // the function tracer's formats

    append_raw(data, static_cast<std::uint32_t>(systems.size()));
    for (const auto& [system, formats] : systems) {
        append_terminated(data, system);
        append_raw(data, static_cast<std::uint32_t>(formats.size()));
        for (const std::string& format : formats) {
            append_sized(data, format);
        }
    }
    append_raw(data, std::uint32_t{0});  // kernel symbols
    append_raw(data, std::uint32_t{0});  // printk formats
    append_raw(data, std::uint64_t{0});  // process names
    return data;
}

}  // namespace braid::kernel_abi
