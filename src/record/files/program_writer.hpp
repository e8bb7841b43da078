#pragma once

#include "kernel_abi/btf.hpp"
#include "record/files/bpf.hpp"
#include "record/files/messages.hpp"

namespace braid::record {

struct WatchMaps {
    static constexpr std::uint32_t call_count = 1024;

    /// A CallPlan for each number, and after those the time at which a call last moved files.
    Descriptor plans;
    /// A ThreadMemory for each thread.
    Descriptor threads;
    /// For each processor: room to compose a Message, and the perf event to send it to.
    Descriptor scratch;
    Descriptor outputs;
};

/// Writes one of the BPF programs that note paths and descriptors. Each function throws Error if the kernel
/// lacks a member that it needs.
class ProgramWriter : bpf::Assembler {
public:
    /// With `takes_all`, every thread of the machine is recorded.
    ProgramWriter(const kernel_abi::Btf& types, const WatchMaps& maps, bool takes_all)
        : types_(types), maps_(maps), takes_all_(takes_all) {}

    /// For `raw_syscalls:sys_enter`, `raw_syscalls:sys_exit` and `sched_process_fork`.
    std::vector<bpf_insn> at_entry();
    std::vector<bpf_insn> at_exit();
    std::vector<bpf_insn> at_fork();

private:
    using Place = bpf::Place;
    using Register = bpf::Register;
    using enum bpf::Register;

    /// The registers that last through a program.
    static constexpr Register record = r6;
    static constexpr Register message = r7;
    static constexpr Register memory = r8;
    static constexpr Register task = r9;

    /// The words on its stack.
    enum Variable : std::int32_t {
        temporary,
        plan,
        call_number,
        descriptor,
        hash,
        file,
        dentry,
        mount,
        parent,
        inode,
        root_dentry,
        root_mount,
        depth,
        sock,
    };

    static Place local(Variable variable) { return {stack, -8 * (variable + 1)}; }
    static Place within(Register base, std::size_t offset) {
        return {base, static_cast<std::int32_t>(offset)};
    }
    static Place in_plan(std::size_t offset) {
        return {stack, local(plan).offset + static_cast<std::int32_t>(offset)};
    }
    static Place in_message(std::size_t offset) { return within(message, offset); }
    std::int32_t offset(std::string_view structure, std::string_view member) const;

    // In call_programs.cpp
    void find_memory(Register of_task, bool creates);
    void jump_unless_recorded(Register of_task, Label otherwise);
    void jump_if_32_bit(Label target);
    void find_last_move(Label otherwise);
    void note_move();
    void begin(std::size_t flag, Label done);
    void load_argument(Label otherwise);
    void send();
    void send_destination(CallPlan::Extra of_calls, std::int32_t index);
    void read_string(Message::Kind kind, Label unread);

    // In descriptor_program.cpp
    /// Copies from the kernel's memory, or gives zeros.
    void fetch(Place to, Variable pointer, std::int32_t at, std::int32_t size = 8);
    void fetch_words(Variable pointer, std::initializer_list<std::pair<Variable, std::int32_t>> words);
    void fetch_path(Variable pointer, std::int32_t at);
    void find_file(Label found, Label closed, Label done);
    Place find_said();
    void append_name(Label too_long);
    void walk_path(Label described, Label pseudo, Label nameless);
    void describe_socket(Label described);
    void describe_unix_socket(Label described);
    void describe_descriptor(bool skips_if_said);

    const kernel_abi::Btf& types_;
    const WatchMaps& maps_;
    bool takes_all_;
};

}  // namespace braid::record
