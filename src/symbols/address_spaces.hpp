#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>

#include "symbols/binaries.hpp"

namespace braid::symbols {

struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t file_offset = 0;
    Binary* binary = nullptr;
};

/// What is known of an address. The views live as long as the Binary.
struct Location {
    std::string_view path;     ///< Empty if nothing is mapped there.
    std::string_view symbol;   ///< Demangled; empty if not known.
    std::uint64_t offset = 0;  ///< From the symbol's start.
};

/// What every process has mapped, at one moment: feed it a trace's records in order of time.
class AddressSpaces {
public:
    /// The process ID under which the kernel and its modules are mapped.
    static constexpr std::int32_t kernel = -1;

    /// `warn` is told if the limit on mappings is reached.
    explicit AddressSpaces(Warner warn = {}) : warn_(std::move(warn)) {}

    /// Replaces whatever the range held.
    void map(std::int32_t pid, const Mapping& mapping);
    void fork(std::int32_t parent, std::int32_t child);
    /// For `exec`, and for the end of a process.
    void clear(std::int32_t pid);

    /// Says where one of the kernel's symbols was, which undoes the randomising of its address.
    void anchor_kernel(Binary& image, std::string_view symbol, std::uint64_t address);

    /// Valid until the next change.
    const Mapping* find(std::int32_t pid, std::uint64_t address) const;
    /// Whether `mapping` would put other code where some is.
    bool conflicts(std::int32_t pid, const Mapping& mapping) const;
    Location locate(std::int32_t pid, std::uint64_t address);

private:
    using Space = std::map<std::uint64_t, Mapping>;  ///< By end address.

    std::uint64_t kernel_slide();

    Warner warn_;
    std::unordered_map<std::int32_t, Space> spaces_;
    std::size_t mapping_count_ = 0;
    Binary* kernel_image_ = nullptr;
    std::string anchor_symbol_;
    std::uint64_t anchor_address_ = 0;
    std::optional<std::uint64_t> kernel_slide_;
};

}  // namespace braid::symbols
