#pragma once

#include <optional>

#include "guest/component.hpp"
#include "simulate/etm4.hpp"

namespace braid::guest {

/// A block that QEMU has translated. Of its instructions, only the first is listed.
struct Translation : simulate::Block {
    bool returns_from_exception = false;
};

/// A Cortex-A57's ETMv4. Its filters judge a whole block by its first instruction, and a cycle is an
/// instruction.
class Etm final : public Component {
public:
    Etm(const Ram& ram, std::uint64_t address);

    bool is_enabled() const { return encoder_.has_value(); }
    /// The processor begins a block. `is_vector` says that an exception brought it there.
    void enter(const Translation& block, bool is_vector);
    /// The handler has saved ELR_EL1, which tells how far the interrupted block got.
    void learn_return_address(std::uint64_t address);
    void set_context_id(std::uint32_t id) { context_id_ = id; }

    void after_read(std::uint32_t offset) override;
    void flush_upstream() override;

private:
    bool write(std::uint32_t offset, std::uint32_t value) override;
    void enable();
    void disable();

    std::uint64_t comparator(unsigned index) const;
    bool views(std::uint64_t address);
    /// The last block has run to its end, and `address` comes next.
    void leave_for(std::uint64_t address);
    void follow(const Translation& block);
    void stamp();
    void send_packets();

    std::optional<simulate::Etm4Unit> encoder_;
    /// The block that is running, if it is traced.
    const Translation* last_ = nullptr;
    /// Tracing is on, and the decoder knows where the processor is.
    bool is_following_ = false;
    bool needs_address_ = false;
    /// The blocks of a handler that has yet to save its return address.
    std::vector<const Translation*> postponed_;
    std::uint32_t context_id_ = 0;
    std::uint32_t traced_context_id_ = 0;
    std::uint64_t uncounted_ = 0;
    std::uint64_t unstamped_ = 0;
    std::size_t since_sync_ = 0;
    std::vector<std::uint8_t> frames_;
};

}  // namespace braid::guest
