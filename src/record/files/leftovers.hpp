#pragma once

#include <optional>
#include <span>

#include "record/kernel/tracefs.hpp"

namespace braid::record {

/// The kernel records registers whether a system call uses them or not, and the unused ones may hold bytes of
/// files or of the environment. This clears them in the records of one tracepoint.
class Leftovers {
public:
    /// Nothing for a tracepoint that has no such registers.
    static std::optional<Leftovers> of(const Tracepoint& tracepoint);
    /// Whether `raw_syscalls:sys_enter` keeps the arguments of this processor's call.
    static bool knows_call(long number);

    void clear(std::span<char> record, bool is_32_bit) const;

private:
    enum class Kind : std::uint8_t { raw_entry, raw_exit, own_entry };

    template <typename Word>
    void clear_words(std::span<char> record, bool is_32_bit) const;

    Kind kind_ = Kind::own_entry;
    /// In bytes.
    std::size_t number_place_ = 0;
    std::size_t values_place_ = 0;
    std::size_t word_size_ = 0;
    std::size_t value_count_ = 0;
};

}  // namespace braid::record
