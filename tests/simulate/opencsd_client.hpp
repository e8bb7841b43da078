#pragma once

#include <dlfcn.h>
#include <opencsd/c_api/opencsd_c_api.h>

#include <array>

#include "formats/snapshot/snapshot.hpp"

namespace braid::test {

/// OpenCSD or braid's drop-in. They have the same symbols, so neither is linked.
class CApi {
public:
    static const CApi& opencsd();
    static const CApi& drop_in();

    template <class Function>
    Function* find(const char* name) const {
        return reinterpret_cast<Function*>(dlsym(handle_, name));
    }

private:
    explicit CApi(const std::string& path);

    void* handle_;
};

#define CALL(api, function) (api).find<decltype(function)>(#function)

/// An element that the client was given, or what a call returned.
struct Observation {
    enum : std::uint8_t { call = 100 };

    unsigned type = 0;  ///< OCSD_GEN_TRC_ELEM_…, or `call`
    unsigned source = 0;
    /// A range's start, end, count and flags; a context's ID first; a call's operation, response and bytes.
    std::array<std::uint64_t, 4> values{};

    bool operator==(const Observation&) const = default;
};

void PrintTo(const Observation& observation, std::ostream* out);

struct ClientHabits {
    enum class Memory : std::uint8_t { files, buffers, callback };

    Memory memory = Memory::files;
    /// Asks to wait at every timestamp and at every element with this period; 0 for never.
    unsigned wait_period = 0;
    /// Resets after so many bytes and, like perf, flushes only while input remains; 0 for never.
    std::size_t slice_size = 0;
};

/// Decodes one buffer of a snapshot.
std::vector<Observation> observe(const CApi& api, const snapshot::Snapshot& snapshot,
                                 const snapshot::Buffer& buffer, const ClientHabits& habits);

}  // namespace braid::test
