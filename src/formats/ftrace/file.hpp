#pragma once

#include <deque>
#include <set>

#include "base/mapped_file.hpp"
#include "formats/ftrace/compression.hpp"
#include "formats/ftrace/times.hpp"
#include "kernel_abi/tracing_data.hpp"
#include "timeline/warnings.hpp"

namespace braid::ftrace {

/// Where one CPU's pages are, or its compressed chunks of pages. The range may reach past a cut file's end.
struct CpuData {
    std::int32_t cpu = timeline::no_id;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

/// One tracefs instance.
struct Buffer {
    std::string name;  ///< Empty for the top one.
    std::string clock;
    std::uint32_t page_size = 0;
    bool is_compressed = false;
    std::vector<CpuData> cpus;
};

/// All of a trace.dat but its events (trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5)).
class File {
public:
    /// Throws Error if no event could be read.
    File(const std::string& path, std::string name, timeline::Warnings& warnings);

    const std::string& name() const { return name_; }
    Bytes bytes() const { return file_.bytes(); }
    const kernel_abi::TracingData& tracing() const { return tracing_; }
    const std::vector<Buffer>& buffers() const { return buffers_; }
    /// Of all buffers.
    std::size_t cpu_count() const { return cpu_count_; }
    const TimeCorrection& correction() const { return correction_; }
    /// Only for a buffer that is compressed.
    Decompressor& decompressor() const { return *decompressor_; }
    std::string_view compression() const { return compression_; }
    std::string_view uname() const { return uname_; }
    bool has_date() const { return has_date_; }

private:
    struct Section {
        std::uint16_t id = 0;
        bool is_compressed = false;
        std::uint64_t start = 0;
        Bytes bytes;
        bool is_whole = false;
    };

    ByteReader reader_at(std::uint64_t offset) const {
        return ByteReader(clip(bytes(), offset), tracing_.order);
    }
    void add_buffer(Buffer buffer);
    void check_counts() const;
    void read_common_option(std::uint16_t id, ByteReader option);

    void read_version_6(ByteReader& reader);
    void read_buffer_6(ByteReader& reader, std::string_view name, std::uint32_t cpu_count);

    void read_version_7(ByteReader& reader);
    Section section_at(std::uint64_t offset) const;
    ByteReader content(const Section& section);
    void read_description(std::uint64_t offset);
    std::uint64_t read_options(const Section& section);
    void read_buffer_7(ByteReader option);
    void recover_sections(std::uint64_t offset);
    void recover_buffer(const Section& section);

    MappedFile file_;
    std::string name_;
    timeline::Warnings& warnings_;
    kernel_abi::TracingData tracing_;
    std::vector<Buffer> buffers_;
    std::size_t cpu_count_ = 0;
    TimeCorrection correction_;
    std::string_view compression_ = "none";
    std::unique_ptr<Decompressor> decompressor_;
    std::deque<BlockBuffer> expanded_;
    std::set<std::uint64_t> sections_read_;
    std::vector<ByteReader> instance_options_;
    std::optional<std::string_view> clock_option_;
    std::string_view uname_;
    bool has_date_ = false;
    bool has_latency_text_ = false;
};

}  // namespace braid::ftrace
