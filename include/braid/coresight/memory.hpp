#pragma once

#include <braid/coresight/element.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#pragma GCC visibility push(default)
namespace braid::coresight {

/// Address spaces, as bits to combine. EL0 shares EL1's.
struct Space {
    enum : std::uint8_t {
        el1_secure = 0x01,
        el1_non_secure = 0x02,
        el2_non_secure = 0x04,
        el3 = 0x08,
        el2_secure = 0x10,
        el1_realm = 0x20,
        el2_realm = 0x40,
        root = 0x80,
        secure = el1_secure | el2_secure | el3,
        non_secure = el1_non_secure | el2_non_secure,
        realm = el1_realm | el2_realm,
        any = 0xff,
    };

    /// The spaces from which code in `context` may have come.
    static std::uint8_t of(const Context& context);
};

/// Who sees a piece of memory. By default, everyone.
struct Scope {
    std::uint8_t spaces = Space::any;
    std::optional<std::uint32_t> context_id = {};
    std::optional<std::uint32_t> vmid = {};
};

struct [[gnu::visibility("hidden")]] MemoryAccess;

/// The code that was traced. Where pieces overlap, the one added first wins.
class Memory {
public:
    /// Fills the start of `buffer` with the bytes at `address`, and returns how many it has.
    using Reader = std::function<std::size_t(std::uint64_t address, std::span<std::uint8_t> buffer,
                                             const Context& context, std::uint8_t source)>;

    struct Window {
        std::uint64_t address = 0;
        std::span<const std::uint8_t> bytes;
    };

    Memory();
    Memory(const Memory& other);
    Memory& operator=(const Memory& other);
    ~Memory();

    /// `bytes` is not copied, and must outlive every decoder that uses it.
    void add(std::uint64_t address, std::span<const std::uint8_t> bytes, const Scope& scope = {});

    /// Loads a raw dump, or `size` bytes of it from `offset`. Throws Error if it cannot be read.
    void add_file(std::uint64_t address, const std::string& path, const Scope& scope = {},
                  std::uint64_t offset = 0, std::uint64_t size = UINT64_MAX);

    /// Serves what no piece holds. A decoder delivers each `context` element before it reads in that context,
    /// and remembers the answers per source and context until `Decoder::forget_code`.
    void set_reader(Reader reader);

    /// The unbroken stretch of one piece around `address`; empty if no piece holds it.
    Window find(std::uint64_t address, const Context& context) const;

private:
    friend struct MemoryAccess;
    struct [[gnu::visibility("hidden")]] State;
    std::unique_ptr<State> state_;
};

}  // namespace braid::coresight
#pragma GCC visibility pop
