#pragma once

#include <map>

#include "simulate/byte_writer.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

/// Made-up cs_etm captures of the code in programs/shapes.S, in every form that recorders write.
namespace braid::test {

inline constexpr std::uint64_t program_base = 0xaaaa00000000;
inline constexpr std::uint64_t library_base = 0xbbbb00000000;
/// The kernel ran 2 MiB above where it was linked.
inline constexpr std::uint64_t kernel_base = 0xffff800008210000;
inline constexpr std::uint64_t module_base = 0xffff800001000000;

/// Without a cross compiler, there are none.
bool has_flow_programs();
std::string flow_program(const std::string& name);

/// ETMv4 packets from words:
///
///     sync          a synchronisation point          E, N        branch outcomes, such as ENE
///     on:PLACE      trace on, with a context         >PLACE      an indirect branch's target
///     in:PLACE      a context alone                  svc:PLACE   an exception that will return there
///     tid:N         sets the next contexts' ID       eret        an exception return
///     vmid:N        sets their VMID instead          time:N      a timestamp
///     overflow
///
/// A place is a label or an address. Labels of `other` start with `other/`, or with `library/` at
/// `library_base`, and `stub_N` is instruction N of `puts@plt`.
std::string etm4(std::string_view words);

/// As 16-byte frames.
std::string framed(std::uint8_t id, const std::string& bytes);

/// A perf.data in the pipe form. Each record is a microsecond after the last, unless `time` is set.
class EtmFile {
public:
    struct Options {
        std::uint64_t version = 1;
        std::uint64_t magic = 0x4040404040404040;
        std::uint64_t configuration = 0x40;  ///< TRCCONFIGR or ETMCR
        std::uint64_t timestamp_source = 0;
        bool per_thread = false;  ///< Records have no time or CPU
    };

    explicit EtmFile(const Options& options);

    /// An exec, and the program's mapping.
    EtmFile& start(const std::string& program = "program", const std::string& path = "");
    EtmFile& map(const std::string& path, std::uint64_t address, const std::string& build_id_of = "");
    EtmFile& map_kernel(const std::string& name, std::uint64_t address, std::uint64_t size,
                        std::uint64_t offset);
    EtmFile& fork(std::uint32_t child, bool is_thread);
    /// The AUX record alone, and the AUXTRACE record alone.
    EtmFile& announce(std::uint64_t position, std::uint64_t size, std::uint64_t flags = 0);
    EtmFile& save(std::uint64_t position, const std::string& trace);
    /// Both, at the head of the buffer.
    EtmFile& trace(const std::string& trace, std::uint64_t flags = 0);
    EtmFile& trace_words(std::string_view words) { return trace(framed(0x10 + 2 * cpu, etm4(words))); }
    EtmFile& add(std::uint32_t type, simulate::ByteWriter body, std::uint16_t misc = 0);

    std::string bytes;
    std::uint32_t pid = 100;
    std::uint32_t tid = 100;
    std::uint32_t cpu = 0;
    std::uint64_t time = 1'000'000;

private:
    bool per_thread_;
    std::map<std::uint32_t, std::uint64_t> heads_;
};

/// A text or a number from a line of JSON.
std::string json_field(const std::string& line, const std::string& key);

/// Each thread's calls from `decode --calls --format jsonl`, as in `100: ?main(leaf() ^tail() !handler())`.
/// `?` marks a beginning that was not traced, and `#` a gap.
std::string show_calls(const std::string& output);

}  // namespace braid::test
