#include "record/files/file_programs.hpp"

#include "base/error.hpp"
#include "base/read_whole.hpp"
#include "base/scan.hpp"

namespace braid::record {
namespace {

std::uint32_t count_possible_processors() {
    const std::string list = read_whole("/sys/devices/system/cpu/possible");
    return static_cast<std::uint32_t>(scan_number(list.substr(list.find_last_of(",-") + 1)).value_or(0) + 1);
}

}  // namespace

FilePrograms::FilePrograms(bool takes_all) {
    maps.plans =
        bpf::create_map(BPF_MAP_TYPE_ARRAY, sizeof(CallPlan), WatchMaps::call_count + 1, BPF_F_MMAPABLE);
    maps.threads = bpf::create_task_storage(sizeof(ThreadMemory));
    maps.scratch = bpf::create_map(BPF_MAP_TYPE_PERCPU_ARRAY,
                                   sizeof(Message) + Message::longest_path + Message::longest_name, 1);
    maps.outputs = bpf::create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), count_possible_processors());

    const kernel_abi::Btf types(read_whole("/sys/kernel/btf/vmlinux"));
    const auto fork = types.tracepoint("sched_process_fork");
    if (!fork) throw Error("this kernel does not describe its types; it needs CONFIG_DEBUG_INFO_BTF");
    at_entry = bpf::load_program(ProgramWriter(types, maps, takes_all).at_entry());
    at_exit = bpf::load_program(ProgramWriter(types, maps, takes_all).at_exit());
    at_fork = bpf::load_program(ProgramWriter(types, maps, takes_all).at_fork(), *fork);
}

}  // namespace braid::record
