#include "formats/ftrace/file.hpp"

#include <utility>

#include "base/scan.hpp"

namespace braid::ftrace {
namespace {

/// A section has the number of the option that points to it.
enum OptionId : std::uint16_t {
    done_option = 0,
    options_section = 0,
    date_option = 1,
    buffer_option = 3,
    clock_option = 4,
    uname_option = 5,
    offset_option = 7,
    host_samples_option = 12,
    scale_option = 14,
    ring_headers_option = 16,
    tracer_formats_option = 17,
    event_formats_option = 18,
    kallsyms_option = 19,
    strings_option = 20,
    thread_names_option = 21,
    latency_text_option = 22,
};

constexpr std::uint64_t section_header_size = 16;
constexpr std::size_t most_instances = 1024;
/// One for each CPU of each instance.
constexpr std::size_t most_rings = 64 << 10;

bool is_description(std::uint16_t id) {
    return id >= ring_headers_option && id <= thread_names_option;
}

/// tracefs lists every clock, with the one in use in brackets.
std::string chosen_clock(std::string_view list) {
    take_until(list, '[');
    return std::string(take_until(list, ']'));
}

std::uint32_t checked_page_size(std::uint32_t size) {
    if (size < 64 || size > 1 << 27)
        throw Error("its page size of " + std::to_string(size) + " is impossible");
    return size;
}

}  // namespace

File::File(const std::string& path, std::string name, timeline::Warnings& warnings)
    : file_(path), name_(std::move(name)), warnings_(warnings) {
    ByteReader reader(bytes());
    try {
        tracing_.read_preamble(reader);
        checked_page_size(tracing_.page_size);
        if (tracing_.version == "6") {
            read_version_6(reader);
        } else if (tracing_.version == "7") {
            read_version_7(reader);
        } else {
            throw Error("it has version " + std::string(tracing_.version.substr(0, 8)) +
                        ", and braid reads 6 and 7");
        }
    } catch (const Error& error) {
        throw Error(name_ + ", offset " + std::to_string(reader.position()) +
                    ": the trace.dat header cannot be read: " + error.what());
    }
    if (has_latency_text_) {
        const auto message = name_ + " holds a latency tracer's text, which only 'trace-cmd report' shows";
        if (buffers_.empty()) throw Error(message);
        warnings.note(message);
    }
}

void File::add_buffer(Buffer buffer) {
    cpu_count_ += buffer.cpus.size();
    buffers_.push_back(std::move(buffer));
    check_counts();
}

/// Called again wherever an Error is otherwise taken for damage that can be stepped over.
void File::check_counts() const {
    if (std::max(buffers_.size(), instance_options_.size()) > most_instances || cpu_count_ > most_rings) {
        throw Error("it has more than the limit of " + std::to_string(most_instances) + " instances or " +
                    std::to_string(most_rings) + " CPU buffers; record fewer instances at once");
    }
}

void File::read_common_option(std::uint16_t id, ByteReader option) {
    const auto text = ByteReader(option).padded_string(option.rest().size());
    if (id == date_option) {
        has_date_ = true;
        correction_.add_offset(scan_number(text).value_or(0) * 1000);
    }
    if (id == offset_option) correction_.add_offset(scan_number(text).value_or(0));
    if (id == clock_option) clock_option_ = text;
    if (id == uname_option) uname_ = text;
    if (id == host_samples_option) correction_.read_host_samples(option);
    if (id == scale_option) correction_.read_scale(option);
}

void File::read_version_6(ByteReader& reader) {
    tracing_.read_sections(reader);
    const auto cpu_count = reader.u32();
    read_buffer_6(reader, "", cpu_count);
    for (ByteReader option : std::exchange(instance_options_, {})) {
        const auto offset = option.u64();
        const auto instance = option.string();
        try {
            ByteReader table = reader_at(offset);
            read_buffer_6(table, instance, cpu_count);
        } catch (const Error& error) {
            check_counts();
            warnings_.damage(name_, offset,
                             "skipped the instance " + std::string(instance) + ": " + error.what());
        }
    }
}

void File::read_buffer_6(ByteReader& reader, std::string_view name, std::uint32_t cpu_count) {
    constexpr std::size_t label_size = 10;
    auto label = reader.padded_string(label_size);
    if (label == "options  ") {
        while (const auto id = reader.u16()) {
            const ByteReader option(reader.take(reader.u32()), tracing_.order);
            if (id == buffer_option) instance_options_.push_back(option);
            read_common_option(id, option);
        }
        check_counts();
        label = reader.padded_string(label_size);
    }
    if (label == "latency  ") {
        has_latency_text_ = true;
        return;
    }
    if (label != "flyrecord") throw Error("the table of CPUs is missing");
    Buffer buffer{.name = std::string(name), .page_size = tracing_.page_size};
    for (std::uint32_t cpu = 0; cpu < cpu_count; ++cpu) {
        buffer.cpus.push_back({static_cast<std::int32_t>(cpu), reader.u64(), reader.u64()});
    }
    if (clock_option_ && reader.rest().size() >= 8) {
        const auto size = reader.u64();
        buffer.clock = chosen_clock(as_text(clip(reader.rest(), 0, std::min<std::uint64_t>(size, 1024))));
        if (buffer.clock.empty()) buffer.clock = chosen_clock(*clock_option_);
    }
    add_buffer(std::move(buffer));
}

void File::read_version_7(ByteReader& reader) {
    compression_ = reader.string();
    reader.string();
    if (compression_ != "none") decompressor_ = std::make_unique<Decompressor>(compression_, bytes().size());
    auto offset = reader.u64();
    try {
        do {
            const Section section = section_at(offset);
            if (section.id != options_section || offset == 0 || !sections_read_.insert(offset).second)
                throw Error("they are not there");
            offset = read_options(section);
        } while (offset != 0);
        if (!buffers_.empty() || has_latency_text_) return;
        throw Error("they list no buffer");
    } catch (const Error& error) {
        check_counts();
        warnings_.damage(name_, std::min<std::uint64_t>(offset ? offset : UINT64_MAX, bytes().size()),
                         std::string("the options that say where events are cannot be read: ") +
                             error.what() + "; events that are found without them have no CPU number");
    }
    recover_sections(reader.position());
    check_counts();
    if (buffers_.empty()) throw Error("no events follow it");
}

File::Section File::section_at(std::uint64_t offset) const {
    ByteReader reader = reader_at(offset);
    Section section{
        .id = reader.u16(), .is_compressed = (reader.u16() & 1) != 0, .start = offset + section_header_size};
    reader.u32();
    const auto size = reader.u64();
    section.bytes = clip(reader.rest(), 0, size);
    section.is_whole = size != 0 && size == section.bytes.size();
    if (section.is_compressed && !decompressor_)
        throw Error("a section is compressed, and the file does not say how");
    return section;
}

ByteReader File::content(const Section& section) {
    ByteReader reader(section.bytes, tracing_.order);
    return section.is_compressed
               ? ByteReader(decompressor_->expand(reader, expanded_.emplace_back()), tracing_.order)
               : reader;
}

void File::read_description(std::uint64_t offset) {
    if (!sections_read_.insert(offset).second) return;
    try {
        const Section section = section_at(offset);
        ByteReader reader = content(section);
        if (section.id == ring_headers_option) tracing_.read_ring_headers(reader);
        if (section.id == tracer_formats_option) tracing_.read_tracer_formats(reader);
        if (section.id == event_formats_option) tracing_.read_event_formats(reader);
        if (section.id == kallsyms_option) tracing_.read_kallsyms(reader);
        if (section.id == strings_option) tracing_.read_strings(reader);
        if (section.id == thread_names_option) tracing_.read_thread_names(reader);
    } catch (const Error& error) {
        warnings_.damage(name_, offset, std::string("skipped the rest of a section: ") + error.what());
    }
}

/// Returns the place of the next options, or 0.
std::uint64_t File::read_options(const Section& section) {
    for (ByteReader reader = content(section);;) {
        const auto id = reader.u16();
        ByteReader option(reader.take(reader.u32()), tracing_.order);
        if (id == done_option) return option.u64();
        if (id == buffer_option) read_buffer_7(option);
        if (id == latency_text_option) has_latency_text_ = true;
        read_common_option(id, option);
        if (is_description(id)) read_description(option.u64());
    }
}

void File::read_buffer_7(ByteReader option) {
    const auto offset = option.u64();
    Buffer buffer{std::string(option.string()), std::string(option.string()), checked_page_size(option.u32()),
                  section_at(offset).is_compressed};
    for (auto count = option.u32(); count > 0; --count) {
        buffer.cpus.push_back({static_cast<std::int32_t>(option.u32()), option.u64(), option.u64()});
    }
    sections_read_.insert(offset);
    add_buffer(std::move(buffer));
}

/// The options that list the CPUs come after the events, so any cut loses them. But trace-cmd writes sections
/// back to back.
void File::recover_sections(std::uint64_t offset) {
    try {
        for (bool is_whole = true; is_whole;) {
            Section section = section_at(offset);
            is_whole = section.is_whole;
            if (!is_whole) section.bytes = clip(bytes(), section.start);
            if (is_description(section.id)) read_description(offset);
            if (section.id == buffer_option && !sections_read_.contains(offset)) recover_buffer(section);
            offset = section.start + section.bytes.size();
        }
    } catch (const Error&) {
        return;  // The caller has reported the damage.
    }
}

/// Each CPU's data starts on a page of the file. Compressed, it says how long it is; otherwise the next CPU
/// starts where time steps back.
void File::recover_buffer(const Section& section) {
    const std::uint64_t page = tracing_.page_size;
    const auto next_page = [&](std::uint64_t offset) { return (offset + page - 1) / page * page; };
    auto& cpus = buffers_
                     .emplace_back(Buffer{"", chosen_clock(clock_option_.value_or("")), tracing_.page_size,
                                          section.is_compressed})
                     .cpus;
    const auto add_cpu = [&](std::uint64_t offset, std::uint64_t size) {
        cpus.push_back({timeline::no_id, offset, size});
        ++cpu_count_;
    };
    std::uint64_t last_time = UINT64_MAX;
    for (auto offset = next_page(section.start); offset < section.start + section.bytes.size();) {
        ByteReader reader = reader_at(offset);
        if (section.is_compressed) {
            auto chunks = reader.u32();
            if (chunks != 0) add_cpu(offset, bytes().size() - offset);
            for (; chunks > 0; --chunks) {
                const std::uint64_t size = reader.u32();
                reader.take(size + 4);
            }
            offset = next_page(offset + reader.position());
        } else {
            const auto time = reader.u64();
            if (time < last_time || cpus.empty()) add_cpu(offset, 0);
            last_time = time;
            cpus.back().size += page;
            offset += page;
        }
    }
}

}  // namespace braid::ftrace
