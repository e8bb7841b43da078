#pragma once

#include <tsl/robin_map.h>

#include <deque>
#include <map>
#include <unordered_map>

#include "analysis/wait_stacks.hpp"
#include "base/hash.hpp"
#include "timeline/meaning.hpp"

namespace braid::analysis {

/// A span, an event, a system call or a function. Two functions are two Names even if their texts are equal.
struct Name {
    /// As the trace has it: not escaped, and perhaps not UTF-8. Code without a symbol is `[FILE]`.
    std::string text;
    /// Dense, from 0.
    std::uint32_t index = 0;
    /// Of a function, as far as they are known: its file, and where it starts as linked.
    std::string binary;
    std::optional<std::uint64_t> address;

    /// For where another function has the same text: `flush (app+0x1139)`.
    std::string qualified() const;
};

/// What tells a function from all others, and what it is called.
struct Function {
    static constexpr std::uint64_t no_address = ~std::uint64_t{0};

    /// 0 if it is not known.
    std::uint64_t binary_id = 0;
    std::uint64_t address = no_address;
    std::string_view symbol;
    std::string_view binary;
};

/// Names never move, and last as long as this.
class Names {
public:
    const Name& operator[](std::uint32_t index) const { return names_[index]; }
    std::size_t size() const { return names_.size(); }

    const Name& of(std::string_view text);
    const Name& of(const Function& function);

    /// `address` names an instrumented function of which nothing else is known.
    [[gnu::always_inline]] const Name& of(const timeline::CodeFields& code, const timeline::Event& event,
                                          std::uint64_t address = Function::no_address) {
        const Key key{code.binary_id(event), code.function_address(event, Function::no_address)};
        if (key.binary_id == 0) return of({0, address, code.symbol(event), code.binary(event)});
        if (const auto found = by_place_.find(key); found != by_place_.end()) [[likely]] {
            return *found->second;
        }
        return of({key.binary_id, key.address, code.symbol(event), code.binary(event)});
    }

    /// Their numbers hold for every reading, as the indices of names do.
    WaitStacks wait_stacks;

private:
    struct Key {
        std::uint64_t binary_id;
        std::uint64_t address;

        bool operator==(const Key&) const = default;
    };

    struct KeyHash {
        std::size_t operator()(const Key& key) const { return IntegerHash()(key.binary_id ^ key.address); }
    };

    const Name& add(const Function& function);

    std::deque<Name> names_;
    std::unordered_map<std::string_view, const Name*> by_text_;
    tsl::robin_map<Key, const Name*, KeyHash> by_place_;
    /// Those of traces that do not identify binaries: by symbol, file and address.
    std::map<std::tuple<std::string, std::string, std::uint64_t>, const Name*, std::less<>> by_description_;
};

}  // namespace braid::analysis
