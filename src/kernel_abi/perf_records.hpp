#pragma once

#include <cstdint>

// The numbers of the perf.data format, for the recorder that writes it and for the reader.

namespace braid::kernel_abi {

/// braid's own: as both device numbers of a PERF_RECORD_MMAP2, it says that the inode number is the hash of
/// the file's code. As a build ID, that would keep perf from using the file.
inline constexpr std::uint32_t hashed_file_device = UINT32_MAX;

/// braid's own name for the event that samples each context switch; see timeline::wait_stack_event.
inline constexpr char wait_stack_event[] = "braid:stack";

/// `PERFILE2` in a little-endian file. It starts both the file form and the pipe form.
inline constexpr std::uint64_t perf_magic = 0x32454C4946524550;

/// The kernel's types are in linux/perf_event.h. These are the ones that the tools add; perf has its own in
/// tools/lib/perf/include/perf/event.h.
enum RecordType : std::uint32_t {
    first_tool_record = 64,
    attribute_record = 64,
    event_type_record = 65,
    tracing_data_record = 66,
    build_id_record = 67,
    finished_round_record = 68,
    auxtrace_info_record = 70,
    auxtrace_record = 71,
    event_update_record = 78,
    time_conversion_record = 79,
    feature_record = 80,
    compressed_record = 81,
    aligned_compressed_record = 83,
    first_simpleperf_record = 32768,
    simpleperf_kallsyms_record = 32769,
    simpleperf_piece_record = 32772,
    simpleperf_last_piece_record = 32773,
    simpleperf_event_id_record = 32774,
    simpleperf_tracing_data_record = 32777,
};

/// PERF_RECORD_AUX_OUTPUT_HW_ID, which headers from before Linux 5.16 lack.
inline constexpr std::uint32_t hardware_id_record = 21;

/// One of these starts each trace unit's part of a CoreSight AUXTRACE_INFO (tools/perf/util/cs-etm.h).
inline constexpr std::uint64_t etm3_magic = 0x3030303030303030;
inline constexpr std::uint64_t etm4_magic = 0x4040404040404040;
inline constexpr std::uint64_t ete_magic = 0x5050505050505050;

}  // namespace braid::kernel_abi
