#pragma once

#include <optional>

#include "formats/tracepoint/kernel.hpp"

namespace braid::test {

/// Fills one CPU's pages as the kernel would.
class RingWriter {
public:
    explicit RingWriter(Abi abi) : abi_(abi), entries_(abi) {}

    RingWriter& add(std::uint64_t time, std::string_view record);
    /// Gives the time in full, where the kernel would otherwise give a distance.
    RingWriter& set_time(std::uint64_t time);
    /// An event that a filter has turned into padding.
    RingWriter& add_discarded(std::uint64_t time);
    /// Starts a page that is marked as following a loss.
    RingWriter& lose(std::optional<std::uint64_t> count);
    const std::string& finish();

private:
    ByteWriter& header(unsigned type, std::uint64_t delta);

    Abi abi_;
    std::string pages_;
    ByteWriter entries_;
    std::uint64_t page_time_ = 0;
    std::uint64_t time_ = 0;
    bool has_loss_ = false;
    std::optional<std::uint64_t> lost_;
};

struct TraceDat {
    struct Instance {
        std::string name;
        std::vector<std::string> cpus;  ///< Each from a RingWriter.
    };

    std::string version_6() const;
    /// `compression` is none, zstd or zlib.
    std::string version_7(const std::string& compression) const;

    Abi abi;
    std::vector<Instance> instances;
    std::vector<std::pair<int, std::string>> options;
    std::string clock = "local";
};

/// Two CPUs with each of the Kernel's events, each type of entry, and losses.
TraceDat every_kind_of_entry(Abi abi);

}  // namespace braid::test
