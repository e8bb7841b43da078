#pragma once

#include <stdint.h>

namespace braid {

/// A word that threads, signal handlers and processes share. It is 32 bits wide because 32-bit PowerPC has no
/// wider atomics, and is not std::atomic because the tracer builds without C++'s library.
class SharedWord {
public:
    uint32_t load(int order = __ATOMIC_SEQ_CST) const { return __atomic_load_n(&value_, order); }
    void store(uint32_t value, int order = __ATOMIC_SEQ_CST) { __atomic_store_n(&value_, value, order); }
    uint32_t exchange(uint32_t value) { return __atomic_exchange_n(&value_, value, __ATOMIC_SEQ_CST); }
    /// Returns the value from before.
    uint32_t add(uint32_t amount) { return __atomic_fetch_add(&value_, amount, __ATOMIC_SEQ_CST); }
    bool replace(uint32_t expected, uint32_t value) {
        return __atomic_compare_exchange_n(&value_, &expected, value, false, __ATOMIC_SEQ_CST,
                                           __ATOMIC_SEQ_CST);
    }

private:
    uint32_t value_;
};

/// 64-bit integers in shared files are aligned alike for 32-bit and 64-bit programs.
typedef uint64_t Aligned64 __attribute__((aligned(8)));

}  // namespace braid
