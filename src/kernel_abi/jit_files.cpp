#include "kernel_abi/jit_files.hpp"

#include "base/byte_reader.hpp"
#include "base/hexadecimal_word.hpp"

namespace braid::kernel_abi {
namespace {

constexpr std::size_t longest_jit_record = 64 << 20;

void add_jit_function(JitFunction function, std::vector<JitFunction>& functions) {
    if (function.size != 0 && function.size <= ~function.start && !function.name.empty())
        functions.push_back(std::move(function));
}

}  // namespace

std::string perf_map_name(std::int64_t process) {
    return "perf-" + std::to_string(process) + ".map";
}

bool is_jitdump_path(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return name.starts_with("jit-") && contains(name, ".dump");
}

void JitParser::take_lines(std::string_view& rest, std::vector<JitFunction>& functions) {
    while (contains(rest, "\n")) {
        std::string_view line = trimmed(take_until(rest, '\n'));
        const std::optional<std::uint64_t> start = take_hexadecimal(line);
        line = trimmed(line);
        const std::optional<std::uint64_t> size = take_hexadecimal(line);
        if (start && size) add_jit_function({*start, *size, std::string(trimmed(line))}, functions);
    }
}

void JitParser::take_header(std::string_view& rest) {
    constexpr std::size_t header_size = 40;
    constexpr std::uint64_t has_processors_clock = 1;
    if (rest.size() < header_size) return;
    const std::endian order = rest.starts_with("JiTD") ? std::endian::big : std::endian::little;
    const auto size = load<std::uint32_t>(&rest[8], order);
    is_damaged_ = (!rest.starts_with("JiTD") && !rest.starts_with("DTiJ")) || size < header_size;
    if (is_damaged_ || size > rest.size()) return;
    order_ = order;
    has_monotonic_times_ = !(load<std::uint64_t>(&rest[32], order) & has_processors_clock);
    rest.remove_prefix(size);
}

void JitParser::take_records(std::string_view& rest, std::vector<JitFunction>& functions) {
    enum : std::uint8_t { code_load, code_move };
    constexpr std::size_t prefix_size = 16;
    while (order_ && rest.size() >= prefix_size) {
        const auto size = load<std::uint32_t>(&rest[4], *order_);
        is_damaged_ = size < prefix_size;
        if (is_damaged_ || size > rest.size()) return;
        ByteReader record(as_bytes(rest.substr(0, size)), *order_);
        rest.remove_prefix(size);
        const std::uint32_t type = record.u32();
        if (!(type == code_load && size >= 56) && !(type == code_move && size >= 64)) continue;
        record.u32();
        const std::uint64_t time = record.u64();
        // The process, the thread, the address of the mapping, and for a move the former address.
        record.take(type == code_load ? 16 : 24);
        const std::uint64_t start = record.u64();
        const std::uint64_t code_size = record.u64();
        std::string& name = names_[record.u64()];
        const std::string_view tail = as_text(record.rest());
        if (type == code_load) name = tail.substr(0, tail.find('\0'));
        add_jit_function({start, code_size, name, has_monotonic_times_ ? std::optional(time) : std::nullopt},
                         functions);
    }
}

std::vector<JitFunction> JitParser::feed(std::string_view bytes) {
    std::vector<JitFunction> functions;
    if (is_damaged_) return functions;
    std::string_view rest = unread_.append(bytes);
    if (format_ == Format::perf_map) take_lines(rest, functions);
    if (format_ == Format::jitdump && !order_) take_header(rest);
    take_records(rest, functions);
    is_damaged_ |= rest.size() > longest_jit_record;
    unread_.erase(0, unread_.size() - rest.size());
    return functions;
}

}  // namespace braid::kernel_abi
