#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "symbols/binaries.hpp"

namespace braid::flow {

class Module;

struct Function {
    std::uint64_t start = 0;  ///< As linked
    std::uint64_t end = 0;
    std::string name;  ///< Demangled, or made of the file's name and `start`
    std::string_view linker_name;
    const Module* module = nullptr;
    /// The function that this is a part of: usually itself, but not for `f.cold`.
    const Function* home = nullptr;
    bool is_stub = false;        ///< It only leads to another: a PLT entry or a veneer
    bool is_vague = false;       ///< Code whose functions cannot be told apart
    bool saves_context = false;  ///< `setjmp` and its kin
};

/// A file of code, and its functions.
class Module {
public:
    /// Null for the addresses that no file is known to hold.
    explicit Module(symbols::Binary* binary) : binary_(binary) {}
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    symbols::Binary* binary() const { return binary_; }
    /// Null if it is missing.
    const symbols::ElfFile* file() const { return binary_ ? binary_->file() : nullptr; }
    std::string_view path() const { return binary_ ? std::string_view(binary_->path()) : "[unknown]"; }
    std::string_view short_name() const { return path().substr(path().rfind('/') + 1); }

    /// By link-time address. Every address is in one.
    const Function& function_at(std::uint64_t address);
    /// The same for the target of a call, which shows where a function starts even in vague code.
    const Function& function_called_at(std::uint64_t address);

    /// Lays out a kernel module as loaded at `base`, with offsets from there as its link-time addresses.
    /// `find_symbol` gives the kernel's addresses, or 0.
    void load_relocatable(std::uint64_t base,
                          const std::function<std::uint64_t(std::string_view)>& find_symbol);
    /// The bounds of the readable or unreadable code around `offset` of that, and the former's bytes.
    std::tuple<std::uint64_t, std::uint64_t, Bytes> loaded_around(std::uint64_t offset) const;
    bool is_loaded() const { return is_loaded_; }

    /// Replaces the file's symbols.
    void use_symbols(symbols::SymbolTable table) { own_symbols_ = std::move(table); }

    std::uint64_t lost_bytes = 0;

private:
    const symbols::SymbolTable& symbols();
    Function describe(std::uint64_t address);
    void name_from(const symbols::Symbol& symbol, Function& function);
    std::string name_by_address(std::uint64_t address) const;

    symbols::Binary* binary_;
    std::optional<symbols::SymbolTable> own_symbols_;
    std::map<std::uint64_t, Function> functions_;  ///< Those asked for so far, by last address
    std::map<std::uint64_t, Function> called_;
    bool is_indexed_ = false;
    std::vector<std::uint64_t> unwind_starts_;
    std::vector<symbols::Symbol> stubs_;
    bool is_loaded_ = false;
    std::vector<std::uint8_t> loaded_;
    std::vector<std::uint64_t> holes_;  ///< Branches in `loaded_` whose targets are not known
};

}  // namespace braid::flow
