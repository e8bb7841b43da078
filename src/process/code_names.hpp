#pragma once

#include <array>
#include <map>

#include "process/call_chains.hpp"
#include "process/symbolizer.hpp"
#include "timeline/batch.hpp"

/// A format leaves the names of addresses open, since they depend on what the process has mapped at that
/// point of the timeline. These are the places that it leaves, and what fills them in.
namespace braid::process {

/// The stored values that say which function an address is in.
enum CodeValues : std::uint32_t {
    symbol_value,
    binary_value,
    binary_id_value,
    function_address_value,
    inlined_value,
    code_values
};

/// An instrumented function has this after its CodeValues.
inline constexpr std::uint32_t function_size_value = code_values;

/// A sample has these after its CodeValues. The format sets the address and whose it is.
enum SampleValues : std::uint32_t {
    symbol_offset_value = code_values,
    address_value,
    owner_value,
    sample_values
};

/// Whose an address is. A guest's or a hypervisor's are nobody's that we know.
enum class AddressOwner : std::uint8_t { nobody, process, kernel };

/// The hidden fields among the CodeValues that start at `first`.
std::array<timeline::Field, 2> identity_fields(std::uint32_t first);
/// One more, which only the places of samples and frames have.
timeline::Field inlined_field(std::uint32_t first);

/// A frame of a call chain: `ip` is the eight bytes of its record, and its stored values are CodeValues.
timeline::Type frame_type(const timeline::Type* address);

/// No name, once for each AddressOwner and then again for return addresses. Which of them a frame points to
/// says what its address is.
inline const timeline::Value no_names[6][function_size_value + 1];

inline timeline::Value unnamed_frame(const timeline::Type* frame, const std::uint8_t* address,
                                     AddressOwner owner, bool is_return) {
    return timeline::Value::structure(frame, address,
                                      no_names[static_cast<std::size_t>(owner) + (is_return ? 3 : 0)]);
}

/// Fills in the names of events whose class is `unnamed`. It looks an address up once.
class CodeNames {
public:
    /// `mappings` is null if the process has none. The values that it gives last as long as this object.
    void name(timeline::Event& event, Symbolizer& symbolizer, const Mappings* mappings);

    /// The stored values that `name` gives an instrumented function.
    const timeline::Value* of_function(std::uint64_t address, Symbolizer& symbolizer,
                                       const Mappings* mappings);

    /// Call this whenever any mappings have changed.
    void invalidate() { ++generation_; }
    std::uint64_t generation() const { return generation_; }

private:
    using Values = std::array<timeline::Value, function_size_value + 1>;

    /// A function is known by its address even if it has no name, unlike the place of a sample.
    enum class Kind : std::uint8_t { sampled, function_start };

    struct Cached {
        const void* space = nullptr;
        std::uint64_t address = 0;
        std::uint64_t generation = 0;
        const timeline::Value* values = nullptr;
        std::uint64_t offset = 0;
    };

    struct Spaces {
        Symbolizer& symbolizer;
        const Mappings* process;
    };

    const Cached& find(const Spaces& spaces, AddressOwner owner, std::uint64_t address, Kind kind);
    const timeline::Value* values_of(const Location& location, Kind kind, symbols::Binaries& binaries);

    ChainUnwinder unwinder_;
    static constexpr unsigned cache_bits = 12;
    std::vector<Cached> cache_;
    std::uint64_t generation_ = 1;
    /// By binary, function, and what was inlined.
    std::map<std::tuple<const symbols::Binary*, std::optional<std::uint64_t>, std::string>, Values> values_;
};

}  // namespace braid::process
