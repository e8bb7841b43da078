// The programs that run as a thread enters and leaves a system call, and as it forks.

#include <sys/socket.h>

#include "base/error.hpp"
#include "kernel_abi/call_signatures.hpp"
#include "record/files/program_writer.hpp"

namespace braid::record {
namespace {

/// In the records of both raw tracepoints, on a 64-bit kernel.
constexpr std::int32_t place_of_number = 8;
constexpr std::int32_t place_of_values = 16;

/// Any other result would withhold the tracepoint's record from every perf event.
constexpr std::int32_t keep_record = 1;

/// PF_FORKNOEXEC
constexpr std::int32_t forked_but_not_executed = 0x40;

/// Where `thread_info` says that a call is a 32-bit program's: TS_COMPAT or TIF_32BIT.
struct CompatibilityFlag {
    const char* member;
    std::size_t size;
    std::int32_t mask;
};

#if defined(__x86_64__) && defined(__LP64__)
constexpr CompatibilityFlag compatibility_flag{"status", 4, 2};
#elif defined(__aarch64__)
constexpr CompatibilityFlag compatibility_flag{"flags", 8, 1 << 22};
#elif defined(__powerpc64__)
constexpr CompatibilityFlag compatibility_flag{"flags", 8, 1 << 20};
#else
constexpr CompatibilityFlag compatibility_flag{"", 0, 0};
#endif

}  // namespace

std::int32_t ProgramWriter::offset(std::string_view structure, std::string_view member) const {
    if (const auto found = types_.offset_of(structure, member)) return static_cast<std::int32_t>(*found);
    throw Error("this kernel does not describe " + std::string(structure) + "." + std::string(member) +
                " in /sys/kernel/btf/vmlinux; it needs CONFIG_DEBUG_INFO_BTF");
}

/// Leaves the ThreadMemory in r0, or null.
void ProgramWriter::find_memory(Register of_task, bool creates) {
    move(r2, of_task);
    point(r1, maps_.threads);
    move(r3, 0);
    move(r4, creates ? BPF_LOCAL_STORAGE_GET_F_CREATE : 0);
    call(BPF_FUNC_task_storage_get);
}

/// For a thread without memory. The recorder can give that only to a main thread, which stands for the rest.
void ProgramWriter::jump_unless_recorded(Register of_task, Label otherwise) {
    if (takes_all_) return;
    load(r2, {of_task, offset("task_struct", "group_leader")});
    jump_if(r2, BPF_JEQ, 0, otherwise);
    find_memory(r2, false);
    jump_if(r0, BPF_JEQ, 0, otherwise);
}

/// Its calls have other numbers, so a buffer could be taken for a path.
void ProgramWriter::jump_if_32_bit(Label target) {
    if (compatibility_flag.mask == 0) throw Error("on this processor they need Linux 6.19");
    load(r0, {task, offset("task_struct", "thread_info") + offset("thread_info", compatibility_flag.member)},
         compatibility_flag.size);
    jump_if(r0, BPF_JSET, compatibility_flag.mask, target);
}

/// Leaves in r0 the address of the time at which a call last moved files.
void ProgramWriter::find_last_move(Label otherwise) {
    store(local(depth), std::int32_t{WatchMaps::call_count}, 4);
    point(r1, maps_.plans);
    point(r2, local(depth));
    call(BPF_FUNC_map_lookup_elem);
    jump_if(r0, BPF_JEQ, 0, otherwise);
}

/// Climbing a path at each call would cost too much. So any thread that moves files, recorded or not, has all
/// descriptors described again.
void ProgramWriter::note_move() {
    const Label done = new_label();
    load(r0, in_plan(offsetof(CallPlan, extra)), 1);
    jump_if(r0, BPF_JNE, CallPlan::moves_files, done);
    call(BPF_FUNC_ktime_get_ns);
    store(local(temporary), r0);
    find_last_move(done);
    load(r1, local(temporary));
    store({r0}, r1);
    mark(done);
}

/// Sets the lasting registers, the plan and the call's number, if the plan has `flag`.
void ProgramWriter::begin(std::size_t flag, Label done) {
    move(record, r1);
    load(r0, {record, place_of_number});
    jump_if(r0, BPF_JGE, std::int32_t{WatchMaps::call_count}, done);
    store(local(temporary), r0, 4);
    apply(BPF_ADD, r0, 1);
    store(local(call_number), r0);
    point(r1, maps_.plans);
    point(r2, local(temporary));
    call(BPF_FUNC_map_lookup_elem);
    jump_if(r0, BPF_JEQ, 0, done);
    load(r0, {r0});
    store(local(plan), r0);
    if (flag == offsetof(CallPlan, is_noted_at_exit)) note_move();
    load(r0, in_plan(flag), 1);
    jump_if(r0, BPF_JEQ, 0, done);

    call(BPF_FUNC_get_current_task_btf);
    move(task, r0);
    jump_if_32_bit(done);
    const Label has_memory = new_label();
    find_memory(task, false);
    jump_if(r0, BPF_JNE, 0, has_memory);
    jump_unless_recorded(task, done);
    find_memory(task, true);
    jump_if(r0, BPF_JEQ, 0, done);
    mark(has_memory);
    move(memory, r0);

    const Label has_begun = new_label();
    load(r0, within(memory, offsetof(ThreadMemory, waits_for_exec)));
    jump_if(r0, BPF_JEQ, 0, has_begun);
    load(r0, {task, offset("task_struct", "flags")}, 4);
    jump_if(r0, BPF_JSET, forked_but_not_executed, done);
    mark(has_begun);

    store(local(temporary), 0);
    point(r1, maps_.scratch);
    point(r2, local(temporary));
    call(BPF_FUNC_map_lookup_elem);
    jump_if(r0, BPF_JEQ, 0, done);
    move(message, r0);
}

/// Puts into r3 the argument whose place is in r0. A record can be read only at constant offsets.
void ProgramWriter::load_argument(Label otherwise) {
    const Label loaded = new_label();
    for (std::int32_t index = 0; index < std::int32_t{kernel_abi::most_arguments}; ++index) {
        load(r3, {record, place_of_values + 8 * index});
        jump_if(r0, BPF_JEQ, index + 1, loaded);
    }
    move(r3, kernel_abi::working_directory);
    jump_if(r0, BPF_JNE, CallPlan::working_directory, otherwise);
    mark(loaded);
}

/// Leaves 0 in r0 if the ring had room.
void ProgramWriter::send() {
    const Label fits = new_label();
    load(r5, in_message(offsetof(Message, length)));
    jump_if(r5, BPF_JLE, Message::longest_path + Message::longest_name, fits);
    move(r5, 0);
    mark(fits);
    apply(BPF_ADD, r5, std::int32_t{sizeof(Message)});
    move(r1, record);
    point(r2, maps_.outputs);
    // BPF_F_CURRENT_CPU
    move(r3, -1);
    apply(BPF_RSH, r3, 32);
    move(r4, message);
    call(BPF_FUNC_perf_event_output);
}

/// Makes a message of the string that r3 points to.
void ProgramWriter::read_string(Message::Kind kind, Label unread) {
    point(r1, in_message(sizeof(Message)));
    move(r2, Message::longest_path + 1);
    call(BPF_FUNC_probe_read_user_str);
    jump_if(r0, BPF_JSLE, 0, unread);
    store(in_message(offsetof(Message, length)), r0);
    store(in_message(offsetof(Message, kind)), static_cast<std::int32_t>(kind), 4);
}

/// The argument at `index` points to the address, and the next is its length.
void ProgramWriter::send_destination(CallPlan::Extra of_calls, std::int32_t index) {
    const Label done = new_label();
    load(r0, in_plan(offsetof(CallPlan, extra)), 1);
    jump_if(r0, BPF_JNE, of_calls, done);
    load(r3, {record, place_of_values + 8 * index});
    jump_if(r3, BPF_JEQ, 0, done);
    load(r2, {record, place_of_values + 8 * (index + 1)});
    apply(BPF_LSH, r2, 32);
    apply(BPF_RSH, r2, 32);
    jump_if(r2, BPF_JGT, std::int32_t{sizeof(sockaddr_storage)}, done);
    store(in_message(offsetof(Message, length)), r2);
    point(r1, in_message(sizeof(Message)));
    call(BPF_FUNC_probe_read_user);
    jump_if(r0, BPF_JNE, 0, done);
    store(in_message(offsetof(Message, kind)), std::int32_t{Message::destination}, 4);
    store(in_message(offsetof(Message, subject)), index + 1, 4);
    send();
    mark(done);
}

std::vector<bpf_insn> ProgramWriter::at_entry() {
    const Label done = new_label();
    begin(offsetof(CallPlan, is_noted_at_entry), done);
    load(r0, local(call_number));
    store(within(memory, offsetof(ThreadMemory, call)), r0);
    load(r0, {record, place_of_values});
    store(within(memory, offsetof(ThreadMemory, first_descriptor)), r0);
    for (std::size_t index = 0; index < 2; ++index) {
        const Label next = new_label();
        store(within(memory, offsetof(ThreadMemory, unread) + 8 * index), 0);
        load(r0, in_plan(offsetof(CallPlan, descriptors) + index), 1);
        jump_if(r0, BPF_JEQ, 0, next);
        load_argument(next);
        describe_descriptor(true);
        mark(next);
    }
    send_destination(CallPlan::connects, 1);
    send_destination(CallPlan::sends_to, 4);
    for (std::size_t index = 0; index < 2; ++index) {
        const Label unread = new_label();
        const Label composed = new_label();
        load(r0, in_plan(offsetof(CallPlan, strings) + index), 1);
        jump_if(r0, BPF_JEQ, 0, done);
        if (index == 0) {
            call(BPF_FUNC_ktime_get_ns);
            store(within(memory, offsetof(ThreadMemory, token)), r0);
            store(in_message(offsetof(Message, token)), r0);
            load(r0, in_plan(offsetof(CallPlan, strings)), 1);
        }
        store(in_message(offsetof(Message, subject)), r0, 4);
        load_argument(done);
        const Place address = within(memory, offsetof(ThreadMemory, unread) + 8 * index);
        store(address, r3);
        read_string(Message::argument, unread);
        store(address, 0);
        jump(composed);
        mark(unread);
        store(in_message(offsetof(Message, length)), 0);
        store(in_message(offsetof(Message, kind)), std::int32_t{Message::unread_argument}, 4);
        mark(composed);
        send();
    }
    mark(done);
    exit_with(keep_record);
    return finish();
}

std::vector<bpf_insn> ProgramWriter::at_exit() {
    const Label done = new_label();
    const Label after_strings = new_label();
    const Place result{record, place_of_values};
    const Place action = in_plan(offsetof(CallPlan, exit));
    begin(offsetof(CallPlan, is_noted_at_exit), done);
    load(r0, within(memory, offsetof(ThreadMemory, call)));
    store(within(memory, offsetof(ThreadMemory, call)), 0);
    load(r1, local(call_number));
    jump_if(r0, BPF_JNE, r1, done);

    for (std::size_t index = 0; index < 2; ++index) {
        const Label next = new_label();
        const Label readable = new_label();
        load(r3, within(memory, offsetof(ThreadMemory, unread) + 8 * index));
        jump_if(r3, BPF_JEQ, 0, next);
        load(r0, action, 1);
        jump_if(r0, BPF_JNE, CallPlan::read_program_name, readable);
        load(r0, result);
        jump_if(r0, BPF_JNE, 0, readable);
        // The memory is now another program's, whose stack has the path of `execve` above the environment.
        load(r0, in_plan(offsetof(CallPlan, strings) + index), 1);
        jump_if(r0, BPF_JNE, 1, after_strings);
        load(r0, {task, offset("task_struct", "mm")});
        store(local(temporary), r0);
        fetch(local(temporary), temporary, offset("mm_struct", "env_end"));
        load(r3, local(temporary));
        mark(readable);
        read_string(Message::late_argument, next);
        load(r0, in_plan(offsetof(CallPlan, strings) + index), 1);
        store(in_message(offsetof(Message, subject)), r0, 4);
        load(r0, within(memory, offsetof(ThreadMemory, token)));
        store(in_message(offsetof(Message, token)), r0);
        send();
        mark(next);
    }
    mark(after_strings);

    const Label chosen = new_label();
    load(r0, action, 1);
    load(r3, within(memory, offsetof(ThreadMemory, first_descriptor)));
    jump_if(r0, BPF_JEQ, CallPlan::describe_again, chosen);
    jump_if(r0, BPF_JNE, CallPlan::describe_result, done);
    load(r3, result);
    jump_if(r3, BPF_JSLT, 0, done);
    mark(chosen);
    describe_descriptor(false);
    mark(done);
    exit_with(keep_record);
    return finish();
}

std::vector<bpf_insn> ProgramWriter::at_fork() {
    const Label done = new_label();
    const Label inherits = new_label();
    move(record, r1);
    load(task, {record, 0});
    find_memory(task, false);
    jump_if(r0, BPF_JNE, 0, inherits);
    jump_unless_recorded(task, done);
    mark(inherits);
    load(task, {record, 8});
    find_memory(task, true);
    mark(done);
    exit_with(0);
    return finish();
}

}  // namespace braid::record
