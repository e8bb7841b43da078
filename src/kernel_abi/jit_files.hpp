#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

/// The two files in which a runtime tells perf of the code that it generates. Linux describes them in
/// tools/perf/Documentation, as jit-interface.txt and jitdump-specification.txt.
namespace braid::kernel_abi {

struct JitFunction {
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::string name;
    /// By CLOCK_MONOTONIC, if the file says.
    std::optional<std::uint64_t> time;
};

std::string perf_map_name(std::int64_t process);

/// A runtime maps its jitdump only so that the path is recorded.
bool is_jitdump_path(std::string_view path);

/// Reads a file that may still be growing.
class JitParser {
public:
    enum class Format : std::uint8_t { perf_map, jitdump };

    explicit JitParser(Format format) : format_(format) {}

    /// Takes the next bytes of the file, and gives the functions that they complete. Damage is skipped.
    std::vector<JitFunction> feed(std::string_view bytes);

private:
    void take_lines(std::string_view& rest, std::vector<JitFunction>& functions);
    void take_header(std::string_view& rest);
    void take_records(std::string_view& rest, std::vector<JitFunction>& functions);

    Format format_;
    std::string unread_;
    bool is_damaged_ = false;
    /// Of a jitdump, once its header is read.
    std::optional<std::endian> order_;
    bool has_monotonic_times_ = false;
    /// By the number that a record of a move refers to.
    std::unordered_map<std::uint64_t, std::string> names_;
};

}  // namespace braid::kernel_abi
