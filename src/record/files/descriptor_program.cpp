// The part of the programs that says what is behind a descriptor, by the kernel's own tables.

#include <linux/magic.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "kernel_abi/call_signatures.hpp"
#include "record/files/program_writer.hpp"

namespace braid::record {
namespace {

/// Parts of a path, and mounts that it crosses.
constexpr std::int32_t most_path_steps = 64;

/// A descriptor that is in use is described again after 64 ticks, which is 0.64 s at most. That brings its
/// name back after a gap, and into what is left of a trimmed recording.
constexpr std::int32_t repetition_shift = 6;

constexpr std::int32_t hash_multiplier = 0x61c88647;

}  // namespace

void ProgramWriter::fetch(Place to, Variable pointer, std::int32_t at, std::int32_t size) {
    load(r3, local(pointer));
    apply(BPF_ADD, r3, at);
    point(r1, to);
    move(r2, size);
    call(BPF_FUNC_probe_read_kernel);
}

/// A call costs more than the bytes do, so words that lie together are copied in one.
void ProgramWriter::fetch_words(Variable pointer,
                                std::initializer_list<std::pair<Variable, std::int32_t>> words) {
    constexpr std::int32_t room = 64;
    constexpr Place buffer{stack, -256};
    const auto [first, last] = std::ranges::minmax(words, {}, &std::pair<Variable, std::int32_t>::second);
    const std::int32_t size = last.second + 8 - first.second;
    if (size <= room) fetch(buffer, pointer, first.second, size);
    for (const auto& [variable, at] : words) {
        if (size > room) {
            fetch(local(variable), pointer, at);
            continue;
        }
        load(r0, {stack, buffer.offset + at - first.second});
        store(local(variable), r0);
    }
}

void ProgramWriter::fetch_path(Variable pointer, std::int32_t at) {
    fetch_words(pointer, {{dentry, at + offset("path", "dentry")}, {mount, at + offset("path", "mnt")}});
}

/// Sets `file`, `dentry` and `mount` from `descriptor`.
void ProgramWriter::find_file(Label found, Label closed, Label done) {
    const Label is_number = new_label();
    load(r3, local(descriptor));
    jump_if(r3, BPF_JNE, kernel_abi::working_directory, is_number);
    load(r0, {task, offset("task_struct", "fs")});
    store(local(temporary), r0);
    store(local(file), 0);
    fetch_path(temporary, offset("fs_struct", "pwd"));
    jump(found);

    mark(is_number);
    jump_if(r3, BPF_JSLT, 0, done);
    load(r0, {task, offset("task_struct", "files")});
    load(r0, {r0, offset("files_struct", "fdt")});
    load(r1, {r0, offset("fdtable", "max_fds")}, 4);
    jump_if(r3, BPF_JGE, r1, closed);
    load(r0, {r0, offset("fdtable", "fd")});
    apply(BPF_LSH, r3, 3);
    apply(BPF_ADD, r3, r0);
    store(local(temporary), r3);
    fetch(local(file), temporary, 0);
    load(r0, local(file));
    jump_if(r0, BPF_JEQ, 0, closed);
    fetch_path(file, offset("file", "f_path"));
    jump(found);
}

/// Returns the place of the hash that the thread last said of `descriptor`, which is relative to r1.
bpf::Place ProgramWriter::find_said() {
    load(r1, local(descriptor));
    apply(BPF_AND, r1, ThreadMemory::slots - 1);
    apply(BPF_LSH, r1, 3);
    apply(BPF_ADD, r1, memory);
    return within(r1, offsetof(ThreadMemory, said));
}

/// Adds the name of `dentry` to the message.
void ProgramWriter::append_name(Label too_long) {
    const Place length = in_message(offsetof(Message, length));
    fetch(local(temporary), dentry, offset("dentry", "d_name") + offset("qstr", "name"));
    load(r1, length);
    jump_if(r1, BPF_JGE, Message::longest_path, too_long);
    apply(BPF_ADD, r1, message);
    apply(BPF_ADD, r1, std::int32_t{sizeof(Message)});
    move(r2, Message::longest_name);
    load(r3, local(temporary));
    call(BPF_FUNC_probe_read_kernel_str);
    jump_if(r0, BPF_JSLE, 0, too_long);
    load(r1, length);
    apply(BPF_ADD, r1, r0);
    store(length, r1);
}

/// Climbs from `dentry` and `mount` to the root of the process.
void ProgramWriter::walk_path(Label described, Label pseudo, Label nameless) {
    const Label step = new_label();
    const Label not_at_root = new_label();
    const Label within_mount = new_label();
    const Label stepped = new_label();
    // `mount` points to this member of the kernel's larger structure.
    const std::int32_t public_part = offset("mount", "mnt");
    load(r0, {task, offset("task_struct", "fs")});
    store(local(temporary), r0);
    fetch(local(root_dentry), temporary, offset("fs_struct", "root") + offset("path", "dentry"));
    fetch(local(root_mount), temporary, offset("fs_struct", "root") + offset("path", "mnt"));
    store(in_message(offsetof(Message, kind)), std::int32_t{Message::file}, 4);
    move(r0, 0);
    store(local(depth), r0);

    mark(step);
    load(r0, local(dentry));
    load(r1, local(root_dentry));
    jump_if(r0, BPF_JNE, r1, not_at_root);
    load(r0, local(mount));
    load(r1, local(root_mount));
    jump_if(r0, BPF_JEQ, r1, described);
    mark(not_at_root);
    fetch(local(temporary), mount, offset("vfsmount", "mnt_root"));
    load(r0, local(dentry));
    load(r1, local(temporary));
    jump_if(r0, BPF_JNE, r1, within_mount);

    fetch(local(parent), mount, offset("mount", "mnt_parent") - public_part);
    fetch(local(dentry), mount, offset("mount", "mnt_mountpoint") - public_part);
    load(r0, local(parent));
    apply(BPF_ADD, r0, public_part);
    load(r1, local(mount));
    store(local(mount), r0);
    // The top of another tree, as for a descriptor from before a `chroot`.
    jump_if(r0, BPF_JEQ, r1, described);
    jump(stepped);

    mark(within_mount);
    fetch(local(parent), dentry, offset("dentry", "d_parent"));
    load(r0, local(dentry));
    load(r1, local(parent));
    jump_if(r0, BPF_JEQ, r1, pseudo);
    append_name(nameless);
    load(r0, local(parent));
    store(local(dentry), r0);

    mark(stepped);
    load(r0, local(depth));
    apply(BPF_ADD, r0, 1);
    store(local(depth), r0);
    jump_if(r0, BPF_JLT, most_path_steps, step);
    jump(nameless);
}

/// A client's own address is empty, so it gets its peer's.
void ProgramWriter::describe_unix_socket(Label described) {
    if (!types_.offset_of("unix_sock", "addr")) return jump(described);
    const Label has_address = new_label();
    const Place length = in_message(offsetof(Message, length));
    constexpr std::int32_t before_path = offsetof(sockaddr_un, sun_path);
    fetch(local(parent), sock, offset("unix_sock", "addr"));
    load(r0, local(parent));
    jump_if(r0, BPF_JNE, 0, has_address);
    fetch(local(sock), sock, offset("unix_sock", "peer"));
    fetch(local(parent), sock, offset("unix_sock", "addr"));
    mark(has_address);
    fetch(local(temporary), parent, offset("unix_address", "len"), 4);
    load(r2, local(temporary), 4);
    apply(BPF_SUB, r2, before_path);
    jump_if(r2, BPF_JGT, std::int32_t{sizeof(sockaddr_un::sun_path) + 1}, described);
    store(length, r2);
    point(r1, in_message(sizeof(Message)));
    load(r3, local(parent));
    apply(BPF_ADD, r3, offset("unix_address", "name") + before_path);
    call(BPF_FUNC_probe_read_kernel);
    jump(described);
}

void ProgramWriter::describe_socket(Label described) {
    const Label is_unix = new_label();
    const auto copy = [&](std::size_t to, std::string_view member, std::int32_t size) {
        fetch(in_message(to), sock, offset("sock_common", member), size);
    };
    store(in_message(offsetof(Message, kind)), std::int32_t{Message::socket}, 4);
    fetch(local(temporary), file, offset("file", "private_data"));
    fetch(in_message(offsetof(Message, socket_type)), temporary, offset("socket", "type"), 2);
    fetch(local(sock), temporary, offset("socket", "sk"));
    fetch(in_message(offsetof(Message, protocol)), sock, offset("sock", "sk_protocol"), 2);
    copy(offsetof(Message, family), "skc_family", 2);
    copy(offsetof(Message, local_port), "skc_num", 2);
    copy(offsetof(Message, peer_port), "skc_dport", 2);
    copy(offsetof(Message, local_address), "skc_rcv_saddr", 4);
    copy(offsetof(Message, peer_address), "skc_daddr", 4);
    load(r0, in_message(offsetof(Message, family)), 2);
    jump_if(r0, BPF_JEQ, std::int32_t{AF_UNIX}, is_unix);
    if (types_.offset_of("sock_common", "skc_v6_daddr")) {
        jump_if(r0, BPF_JNE, std::int32_t{AF_INET6}, described);
        copy(offsetof(Message, local_address), "skc_v6_rcv_saddr", 16);
        copy(offsetof(Message, peer_address), "skc_v6_daddr", 16);
    }
    jump(described);
    mark(is_unix);
    describe_unix_socket(described);
}

/// Sends a message about the descriptor in r3.
void ProgramWriter::describe_descriptor(bool skips_if_said) {
    const Label found = new_label();
    const Label closed = new_label();
    const Label pseudo = new_label();
    const Label is_socket = new_label();
    const Label nameless = new_label();
    const Label described = new_label();
    const Label done = new_label();
    const Place kind = in_message(offsetof(Message, kind));
    const Place length = in_message(offsetof(Message, length));
    const Place inode_number = in_message(offsetof(Message, inode));
    const Place file_system = in_message(offsetof(Message, file_system));

    // The kernel takes only the low half.
    apply(BPF_LSH, r3, 32);
    apply(BPF_ARSH, r3, 32);
    store(local(descriptor), r3);
    find_file(found, closed, done);
    mark(closed);
    store(local(hash), 0);
    jump(nameless);

    // The kernel's memory is soon used again for another file, so addresses alone do not tell two apart. The
    // thread's ID is there because `exec` may change it.
    mark(found);
    find_last_move(done);
    load(r0, {r0});
    apply(BPF_MUL, r0, hash_multiplier);
    load(r1, {task, offset("task_struct", "pid")}, 4);
    apply(BPF_XOR, r0, r1);
    store(local(hash), r0);
    fetch_words(dentry, {{parent, offset("dentry", "d_parent")},
                         {inode, offset("dentry", "d_inode")},
                         {temporary, offset("dentry", "d_name") + offset("qstr", "hash_len")}});
    fetch(inode_number, inode, offset("inode", "i_ino"));
    call(BPF_FUNC_jiffies64);
    apply(BPF_RSH, r0, repetition_shift);
    for (const Place part : {local(hash), local(descriptor), local(dentry), local(mount), local(parent),
                             inode_number, local(temporary)}) {
        apply(BPF_MUL, r0, hash_multiplier);
        load(r1, part);
        apply(BPF_XOR, r0, r1);
    }
    store(local(hash), r0);
    if (skips_if_said) {
        load(r2, find_said());
        jump_if(r0, BPF_JEQ, r2, done);
    }
    store(length, 0);
    walk_path(described, pseudo, nameless);

    mark(pseudo);
    load(r0, length);
    jump_if(r0, BPF_JNE, 0, nameless);
    fetch(local(temporary), inode, offset("inode", "i_sb"));
    fetch(file_system, temporary, offset("super_block", "s_magic"));
    load(r0, file_system);
    jump_if(r0, BPF_JEQ, SOCKFS_MAGIC, is_socket);
    store(kind, std::int32_t{Message::pseudo_file}, 4);
    append_name(nameless);
    jump(described);
    mark(is_socket);
    describe_socket(described);

    mark(nameless);
    store(kind, std::int32_t{Message::nameless}, 4);
    store(length, 0);
    mark(described);
    load(r0, local(descriptor));
    store(in_message(offsetof(Message, subject)), r0, 4);
    send();
    jump_if(r0, BPF_JNE, 0, done);
    load(r0, local(hash));
    store(find_said(), r0);
    mark(done);
}

}  // namespace braid::record
