#pragma once

#include "formats/perf/order.hpp"
#include "process/code_names.hpp"

namespace braid::perf {

/// Makes one array of frames of all that the samples of an event say of their callers: the kernel's chain,
/// the processor's stack of calls (`--call-graph lbr`), or a copy of the stack (`--call-graph dwarf`).
class CallChains {
public:
    /// The fields of one sample. Those that it lacks are empty.
    struct Parts {
        Bytes chain;
        Bytes branches;
        kernel_abi::UserRegisters registers;
        /// Nothing if the thread had none to copy.
        std::optional<Bytes> stack;
    };

    /// `type` is an array of process::frame_type. A stack is unwound only if its frames will get names.
    CallChains(const Header& header, const Attribute& attribute, const timeline::Type* type, bool gets_names);

    timeline::Value read(const TimedRecord& record, const Parts& parts, timeline::Arena& arena) const;

private:
    struct Frames;

    /// These add to `frames`.
    void add_chain(Bytes chain, Frames& frames) const;
    void add_branches(const TimedRecord& record, Bytes user_chain, Bytes branches, Frames& frames) const;

    const timeline::Type* type_;
    std::endian order_;
    std::string machine_;
    int address_place_;
    bool unwinds_;
    /// simpleperf has moved each return address into its call.
    bool has_return_addresses_;
    /// What the kernel cuts a chain at; 0 if the chains are not the kernel's.
    std::size_t most_entries_;
    /// How many calls the processor remembers; 0 if its branches are no stack of calls.
    std::size_t most_calls_ = 0;
};

}  // namespace braid::perf
