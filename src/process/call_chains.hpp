#pragma once

#include <memory>
#include <unordered_map>

#include "process/stack_walk.hpp"
#include "timeline/batch.hpp"

namespace braid::process {

/// The name of the frame that ends a call chain whose outer callers are not known.
inline constexpr std::string_view cut_frame_name = "[truncated]";

/// `type` is a frame_type.
timeline::Value cut_frame(const timeline::Type* type);

/// A copy of a stack can be unwound only where the timeline says what is mapped. Until then it is the last
/// frame of its chain, which this gives. The array must have room for `most_frames_in(sample)` more after it.
timeline::Value pending_frames(const timeline::Type* type, const StackSample& sample, timeline::Arena& arena);
std::size_t most_frames_in(const StackSample& sample);

/// Replaces what `pending_frames` gave with unnamed frames.
class ChainUnwinder {
public:
    /// Any other chain is left as it is. `mappings` is null if the process has none.
    void unwind(timeline::Value& chain, const Mappings* mappings, const symbols::Warner& warn);

private:
    symbols::UnwindTable* table_of(symbols::Binary& binary, const symbols::Warner& warn);

    std::unordered_map<const symbols::Binary*, std::unique_ptr<symbols::UnwindTable>> tables_;
    CallStack stack_;
};

}  // namespace braid::process
