#pragma once

#include <unistd.h>

#include <map>

#include "simulate/trace.hpp"

namespace braid::test {

using Addresses = std::vector<std::uint64_t>;

/// A small Arm program in an ELF file, and simulated trace of random walks through it, on alternate
/// processors.
struct Workload {
    static constexpr std::uint64_t code_address = 0x401000;
    static constexpr std::uint64_t code_offset = 0x1000;
    static inline const std::uint32_t process = getpid();
    static constexpr const char* build_id = "000102030405060708090a0b0c0d0e0f10111213";

    /// There is one chunk for each of `lengths`, with about that many branches.
    Workload(std::string file, const std::vector<unsigned>& lengths, simulate::TraceOptions options = {});

    std::string path;
    simulate::Trace trace;
    /// For each chunk, the instructions that ran.
    std::vector<Addresses> executed;
};

/// The instructions of each trace ID in the element lines of `trc_pkt_lister`, or of `braid decode --format
/// opencsd`.
std::map<unsigned, Addresses> instructions_in_listing(const std::string& text);

/// What the trace unit wrote, without the frames around it.
std::vector<std::uint8_t> packets_of(const simulate::Chunk& chunk);

bool ends_with(const Addresses& whole, const Addresses& end);

}  // namespace braid::test
