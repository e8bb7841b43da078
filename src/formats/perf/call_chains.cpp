#include "formats/perf/call_chains.hpp"

#include <sys/utsname.h>

#include "formats/perf/simpleperf.hpp"
#include "process/call_chains.hpp"

namespace braid::perf {
namespace {

using process::AddressOwner;

constexpr std::size_t chain_entry_size = 8;
constexpr std::size_t call_entry_size = 24;

std::string traced_machine(const Header& header) {
    utsname ours{};
    uname(&ours);
    const std::string named = header.text_feature(architecture_feature);
    return named.empty() ? ours.machine : named;
}

/// From HEADER_CPU_PMU_CAPS. Without that, it is the most that any of Intel's processors has.
std::size_t depth_of_branch_stack(const Header& header) {
    constexpr unsigned capabilities_feature = 28;
    std::size_t depth = 0;
    header.read_feature(capabilities_feature, [&](ByteReader& reader) {
        for (std::uint32_t left = reader.u32(); left != 0; --left) {
            const std::string_view name = take_string(reader);
            const std::string value(take_string(reader));
            if (name == "branches") depth = std::strtoul(value.c_str(), nullptr, 10);
        }
    });
    return depth != 0 ? depth : 32;
}

}  // namespace

struct CallChains::Frames {
    void add(const std::uint8_t* address, AddressOwner owner, bool is_return = false) {
        values[count++] = process::unnamed_frame(type, address, owner, is_return);
    }
    void mark_cut() { values[count++] = process::cut_frame(type); }

    const timeline::Type* type;
    timeline::Value* values;
    std::size_t count = 0;
};

CallChains::CallChains(const Header& header, const Attribute& attribute, const timeline::Type* type,
                       bool gets_names)
    : type_(type),
      order_(header.order()),
      machine_(traced_machine(header)),
      address_place_(attribute.sample.ip),
      unwinds_(gets_names),
      has_return_addresses_(simpleperf_setting(header, "simpleperf_version").empty()),
      most_entries_(attribute.sample_type & PERF_SAMPLE_STACK_USER ? 0
                    : attribute.max_stack != 0                     ? attribute.max_stack
                                                                   : kernel_abi::usual_max_stack) {
    if (attribute.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
        most_calls_ = depth_of_branch_stack(header);
}

void CallChains::add_chain(Bytes chain, Frames& frames) const {
    constexpr auto deferred_context = static_cast<std::uint64_t>(-640);
    AddressOwner owner = AddressOwner::process;
    // The first address of each context is where that was interrupted.
    bool is_return = false;
    for (std::size_t place = 0; place < chain.size(); place += chain_entry_size) {
        const auto entry = load<std::uint64_t>(&chain[place], order_);
        if (entry < kernel_abi::cut_chain_mark) [[likely]] {
            frames.add(&chain[place], owner, std::exchange(is_return, has_return_addresses_));
            continue;
        }
        if (entry == kernel_abi::cut_chain_mark) return frames.mark_cut();
        if (entry == deferred_context) return;
        owner = entry == PERF_CONTEXT_USER     ? AddressOwner::process
                : entry == PERF_CONTEXT_KERNEL ? AddressOwner::kernel
                                               : AddressOwner::nobody;
        is_return = false;
    }
}

void CallChains::add_branches(const TimedRecord& record, Bytes user_chain, Bytes branches,
                              Frames& frames) const {
    const bool is_users = (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    // Failing the thread's own address, the target of the newest call is in the same function.
    frames.add(is_users && address_place_ != Places::absent ? record.data + address_place_
               : !user_chain.empty()                        ? user_chain.data()
                                                            : &branches[chain_entry_size],
               AddressOwner::process);
    for (std::size_t place = 0; place < branches.size(); place += call_entry_size) {
        frames.add(&branches[place], AddressOwner::process);
    }
    if (branches.size() / call_entry_size >= most_calls_) frames.mark_cut();
}

timeline::Value CallChains::read(const TimedRecord& record, const Parts& parts,
                                 timeline::Arena& arena) const {
    const bool has_calls = most_calls_ != 0 && !parts.branches.empty();
    const bool has_stack = parts.stack && parts.registers.values;
    if (!has_calls && !has_stack) {
        Frames frames{type_->element, arena.values(parts.chain.size() / chain_entry_size + 1)};
        add_chain(parts.chain, frames);
        if (frames.count == most_entries_ && most_entries_ != 0) frames.mark_cut();
        return timeline::Value::array(type_, frames.values, frames.count);
    }

    std::size_t user_start = 0;
    while (user_start < parts.chain.size() &&
           load<std::uint64_t>(&parts.chain[user_start], order_) != PERF_CONTEXT_USER) {
        user_start += chain_entry_size;
    }
    const process::StackSample sample{
        has_stack && unwinds_ ? symbols::Architecture::find(machine_, parts.registers.abi) : nullptr, order_,
        parts.registers, parts.stack.value_or(Bytes()), clip(parts.chain, user_start + chain_entry_size)};
    Frames frames{type_->element,
                  arena.values(parts.chain.size() / chain_entry_size + 2 +
                               (sample.architecture ? process::most_frames_in(sample)
                                                    : parts.branches.size() / call_entry_size))};
    add_chain(sample.architecture || has_calls ? parts.chain.first(user_start) : parts.chain, frames);
    if (sample.architecture) {
        frames.values[frames.count++] = process::pending_frames(frames.type, sample, arena);
    } else if (has_calls) {
        add_branches(record, sample.chain, parts.branches, frames);
    } else if (sample.chain.empty()) {
        frames.mark_cut();
    }
    return timeline::Value::array(type_, frames.values, frames.count);
}

}  // namespace braid::perf
