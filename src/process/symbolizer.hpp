#pragma once

#include "process/mappings.hpp"

namespace braid::process {

/// What is known of an address. The view lives as long as the Binary.
struct Location {
    /// Null if nothing is mapped there.
    symbols::Binary* binary = nullptr;
    /// Demangled; empty if not known.
    std::string_view symbol;
    /// As linked or, if the file is missing, as an offset into it.
    std::uint64_t address = 0;
    /// From the symbol's start.
    std::uint64_t offset = 0;
    std::uint64_t symbol_size = 0;
    /// What gave the symbol, and may know what was inlined there.
    symbols::Binary* named_by = nullptr;
};

/// Names the addresses of one source: it has the files that the source names, and the kernel's mappings.
class Symbolizer {
public:
    explicit Symbolizer(symbols::SearchOptions options) : binaries_(std::move(options)) {}

    symbols::Binaries& binaries() { return binaries_; }

    void map_kernel(const Mapping& mapping) { kernel_.map(mapping); }
    /// Says where one of the kernel's symbols was, which undoes the randomising of its address.
    void anchor_kernel(symbols::Binary& image, std::string_view symbol, std::uint64_t address);
    /// For reading the source again from its start.
    void forget_kernel();

    Location locate_in_kernel(std::uint64_t address);
    static Location locate(const Mappings& process, std::uint64_t address);

private:
    std::uint64_t kernel_slide();

    symbols::Binaries binaries_;
    Mappings kernel_;
    symbols::Binary* kernel_image_ = nullptr;
    std::string anchor_symbol_;
    std::uint64_t anchor_address_ = 0;
    std::optional<std::uint64_t> kernel_slide_;
};

}  // namespace braid::process
