#pragma once

#include <map>

#include "base/bytes.hpp"
#include "simulate/execution.hpp"
#include "simulate/perf_layout.hpp"

namespace braid::simulate {

/// A perf.data with the two events that `perf record` opens for instruction trace.
class PerfFile {
public:
    struct Description {
        std::string pmu;  ///< `cs_etm` or `intel_pt`
        std::uint64_t config = 0;
        std::string architecture;
        unsigned cpus = 1;
        /// Buffers belong to threads, and records have no time or CPU.
        bool per_thread = false;
        bool uses_raw_clock = false;
        std::string cpu_id;
    };

    struct Moment {
        std::uint32_t process = 0;
        std::uint32_t thread = 0;
        std::uint64_t time = 0;
        unsigned cpu = 0;
    };

    static constexpr std::uint32_t pmu_type = 8;

    explicit PerfFile(Description description);

    void add_trace_info(std::uint32_t type, const std::vector<std::uint64_t>& words);
    void add_process(const Moment& moment, const std::string& name);
    void add_thread(const Moment& moment);
    void add_exit(const Moment& moment);
    void add_mapping(const Moment& moment, const Mapping& mapping);
    void add_switch(const Moment& moment, bool is_out);
    /// The trace, and the kernel's record of it.
    void add_trace(const Moment& moment, Bytes bytes, std::uint64_t flags = 0);
    /// The trace alone, as in snapshot mode.
    void add_snapshot(const Moment& moment, Bytes bytes);

    void save(const std::string& path) const;

private:
    struct Buffer {
        std::uint32_t index = 0;
        std::uint64_t head = 0;
    };

    void add_record(std::uint32_t type, std::uint16_t misc, const std::string& body);
    void add_kernel_record(std::uint32_t type, std::uint16_t misc, ByteWriter body, const Moment& moment);
    Buffer& buffer_of(const Moment& moment);
    std::string attribute(bool is_tracking) const;
    std::map<unsigned, std::string> features() const;

    Description description_;
    PerfLayout layout_;
    std::string records_;
    std::map<std::string, std::string> build_ids_;
    std::map<std::uint32_t, Buffer> buffers_;
    std::vector<std::uint64_t> trace_records_;
};

/// Replaces a file. Throws Error.
void save_file(const std::string& path, std::initializer_list<std::string_view> parts);

}  // namespace braid::simulate
