#include "formats/lttng0/open.hpp"
#include "formats/lttng0/sub_buffer.hpp"
#include "fuzz/ctf/digest.hpp"
#include "fuzz/model.hpp"
#include "fuzz/target.hpp"

namespace braid::fuzz {
namespace {

/// Parts the metadata channel from the other.
constexpr std::string_view next_channel = "NEXT";

void read_lttng0(Bytes input) {
    const std::size_t split = std::min(as_text(input).find(next_channel), input.size());
    const std::string path = scratch_file("lttng0/metadata_0", input.first(split));
    scratch_file("lttng0/kernel_1", input.subspan(std::min(split + next_channel.size(), input.size())));
    formats::Context context{.warnings = timeline::Warnings({})};
    auto sources = lttng0::open({.path = path.substr(0, path.rfind('/')), .is_folder = true}, context);
    for (const formats::Source& source : sources) {
        read_thrice(*source.events);
    }
    analyse(std::move(sources), context);
}

const Target lttng0_target("lttng0", read_lttng0, [] {
    Seeds seeds;
    for (const test::Abi machine : test::all_abis) {
        const bool aligns = seeds.size() % 3 == 0;
        test::SubBuffer markers(machine, aligns, 2);
        markers.declare(3, "mixed", "small #1d%d name %s rw(A,B) #n2u%hu size %zu 0x%p %% #1%d", "kernel")
            .declare(4, "sched_schedule", "prev_pid %d next_pid %d", "kernel")
            .declare(300, "process_fork", "parent_pid %d child_pid %d child_tgid %d", "kernel");
        test::SubBuffer first(machine, aligns, 100);
        first.event(3, 200).align(machine.long_size).number(-3, 1).text("tea").number(1, 2);
        first.number(9, machine.long_size)
            .number(9, machine.long_size)
            .event(4, 300)
            .number(1, 4)
            .number(2, 4);
        test::SubBuffer later(machine, aligns, 400, 6);
        later.event_with_full_time(300, 12, 500).number(1, 4).number(2, 4).number(2, 4);
        seeds.push_back(markers.bytes(512) + std::string(next_channel) + first.bytes(128) + later.bytes(128));
    }
    return seeds;
});

}  // namespace
}  // namespace braid::fuzz
