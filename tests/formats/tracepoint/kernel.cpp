#include "formats/tracepoint/kernel.hpp"

#include <fmt/core.h>

namespace braid::test {
namespace {

constexpr std::uint64_t first_function = 0xc0001000;
constexpr std::uint64_t second_function = 0xc0002000;
constexpr std::uint64_t format_address = 0xc0009000;
constexpr std::uint64_t words_address = 0xc0009100;

/// Lays fields out one behind the other.
class Layout {
public:
    explicit Layout(unsigned offset = 8) : offset_(offset) {}
    Layout& add(std::string_view declaration, unsigned size, bool is_signed = false) {
        text += fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:{:d};\n", declaration, offset_, size,
                            is_signed);
        offset_ += size;
        return *this;
    }
    std::string text;

private:
    unsigned offset_;
};

}  // namespace

std::string Kernel::preamble(std::string_view version) const {
    return ByteWriter(abi_)
        .add("\x17\x08\x44tracing")
        .string(version)
        .u8(abi_.is_big())
        .u8(abi_.long_size)
        .u32(4096)
        .bytes();
}

std::string Kernel::format(std::string_view name, Id id, std::string_view fields,
                           std::string_view print_format) const {
    const auto common = Layout(0)
                            .add("unsigned short common_type", 2)
                            .add("unsigned char common_flags", 1)
                            .add("unsigned char common_preempt_count", 1)
                            .add("int common_pid", 4, true)
                            .text;
    const auto text = fmt::format("name: {}\nID: {}\nformat:\n{}\n{}\nprint fmt: {}\n", name, +id, common,
                                  fields, print_format);
    return ByteWriter(abi_).counted(text, 8).bytes();
}

std::vector<std::string> Kernel::sections() const {
    const unsigned word = abi_.long_size;
    const auto ip = Layout().add("unsigned long ip", word);
    const auto page = Layout(0)
                          .add(" u64 timestamp", 8)
                          .add(" local_t commit", word, true)
                          .add(" char data", 4088 - word, true)
                          .text;
    const auto tracer_formats =
        format("function", function_id, Layout(ip).add("unsigned long parent_ip", word).text,
               R"(" %ps <-- %ps", (void *)REC->ip, (void *)REC->parent_ip)") +
        format(
            "kernel_stack", stack_id,
            Layout().add("int size", 4, true).add("int gap", 4).add("unsigned long caller[8]", 8 * word).text,
            R"x("\t=> %ps\n", (void *)REC->caller[0])x") +
        format("print", print_id, Layout(ip).add("char buf[]", 0).text,
               R"("%ps: %s", (void *)REC->ip, REC->buf)") +
        format("bprint", bprint_id, Layout(ip).add("const char * fmt", word).add("u32 buf[]", 0).text,
               R"("%ps: %s", (void *)REC->ip, REC->fmt)") +
        format("bputs", bputs_id, Layout(ip).add("const char * str", word).text,
               R"("%ps: %s", (void *)REC->ip, REC->str)");
    const auto switch_format = format(
        "sched_switch", switch_id,
        Layout()
            .add("char prev_comm[16]", 16)
            .add("pid_t prev_pid", 4, true)
            .add("int prev_prio", 4, true)
            .add("long prev_state", word, true)
            .add("char next_comm[16]", 16)
            .add("pid_t next_pid", 4, true)
            .add("int next_prio", 4, true)
            .text,
        R"("prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%ld ==> next_comm=%s next_pid=%d next_prio=%d", REC->prev_comm, )"
        "REC->prev_pid, REC->prev_prio, REC->prev_state, REC->next_comm, REC->next_pid, REC->next_prio");
    const auto mixed_format =
        format("mixed", mixed_id,
               Layout()
                   .add("long total", word, true)
                   .add("__data_loc char[] path", 4)
                   .add("__data_loc unsigned long[] loads", 4)
                   .add("__rel_loc char[] note", 4)
                   .add("short pair[2]", 4, true)
                   .text,
               R"("total=%ld path=%s note=%s", REC->total, __get_str(path), __get_rel_str(note))");
    const auto strings =
        fmt::format("{:#x} : \"n=%d big=%llu long=%lu s=%s at %ps\\n\"\n{:#x} : \"plain words\\n\"\n",
                    format_address, words_address);
    const auto start = [&] { return ByteWriter(abi_); };
    return {start()
                .string("header_page")
                .counted(page, 8)
                .string("header_event")
                .counted("# compressed entry header\n", 8)
                .bytes(),
            start().u32(5).add(tracer_formats).bytes(),
            start()
                .u32(2)
                .string("sched")
                .u32(1)
                .add(switch_format)
                .string("demo")
                .u32(1)
                .add(mixed_format)
                .bytes(),
            start()
                .counted("c0001000 T first_function\nc0002000 t second_function\nc0003000 T _etext\n", 4)
                .bytes(),
            start().counted(strings, 4).bytes(),
            start().counted("41 alpha\n", 8).bytes()};
}

ByteWriter Kernel::entry(Id id, int tid) const {
    return ByteWriter(abi_).u16(id).u16(0).u32(tid);
}

std::string Kernel::sched_switch(int from, int to) const {
    return entry(switch_id, from)
        .padded("alpha", 16)
        .u32(from)
        .u32(120)
        .word(1)
        .padded("beta", 16)
        .u32(to)
        .u32(-1)
        .bytes();
}

std::string Kernel::mixed(int tid, std::uint32_t number, std::string_view path) const {
    const unsigned loads = 24 + abi_.long_size;
    const unsigned note = loads + 2 * abi_.long_size;
    return entry(mixed_id, tid)
        .word(-std::uint64_t{number})
        .u32((path.size() + 1) << 16 | (note + 4))
        .u32((note - loads) << 16 | loads)
        .u32(4 << 16 | (note - (loads - 4)))
        .u16(-2)
        .u16(3)
        .word(1)
        .word(number)
        .string("rel")
        .string(path)
        .bytes();
}

std::string Kernel::print(int tid, std::string_view text) const {
    return entry(print_id, tid).word(first_function + 4).add(text).string("\n").bytes();
}

std::string Kernel::bprint(int tid) const {
    return entry(bprint_id, tid)
        .word(first_function + 4)
        .word(format_address)
        .u32(-5)
        .u64(1ULL << 40)
        .word(7)
        .string("tea")
        .word(second_function)
        .bytes();
}

std::string Kernel::bputs(int tid) const {
    return entry(bputs_id, tid).word(first_function + 4).word(words_address).bytes();
}

std::string Kernel::function(int tid) const {
    return entry(function_id, tid).word(second_function).word(first_function + 8).bytes();
}

std::string Kernel::stack(int tid) const {
    return entry(stack_id, tid).u32(2).u32(0).word(second_function + 1).word(first_function + 1).bytes();
}

}  // namespace braid::test
