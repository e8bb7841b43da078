#pragma once

#include <map>
#include <string>
#include <vector>

#include "symbols/binaries.hpp"
#include "symbols/code_layout.hpp"
#include "symbols/loaded_module.hpp"

namespace braid::execution {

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
    bool unwinds = false;        ///< `longjmp`, and what throws
    bool resumes = false;        ///< It goes on unwinding from a frame that has been cleaned up
    /// In vague code, an address that was called.
    std::optional<std::uint64_t> entry;

    /// What tells it from the others of its file. Code that is only vague has none.
    std::optional<std::uint64_t> address() const { return is_vague ? entry : start; }
};

/// A file of code, and its functions.
class Module {
public:
    /// Null for the addresses that no file is known to hold.
    explicit Module(symbols::Binary* binary) : binary_(binary), id_(binary ? binary->id() : 0) {}
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    symbols::Binary* binary() const { return binary_; }
    /// See symbols::Binary::id.
    std::uint64_t id() const { return id_; }
    /// Null if it is missing.
    const symbols::ElfFile* file() const { return binary_ ? binary_->file() : nullptr; }
    /// The file's, or else the one that the trace gives. Empty if there is none.
    std::string build_id() const;
    std::string_view path() const { return binary_ ? std::string_view(binary_->path()) : "[unknown]"; }
    std::string_view short_name() const { return path().substr(path().rfind('/') + 1); }

    /// By link-time address. Every address is in one.
    const Function& function_at(std::uint64_t address);
    /// The same for the target of a call, which shows where a function starts even in vague code.
    const Function& function_called_at(std::uint64_t address);

    /// For a kernel module, whose link-time addresses then count from `base`. See symbols::LoadedModule.
    const symbols::LoadedModule& load(std::uint64_t base, const symbols::LoadedModule::Lookup& find_symbol);

    /// As SymbolTable's, but quick enough for every relocation and cold part.
    std::optional<std::uint64_t> address_of(std::string_view linker_name);
    /// Replaces the file's symbols.
    void use_symbols(symbols::SymbolTable table) { own_symbols_ = std::move(table); }

    /// The sums of Losses::InFile.
    std::uint64_t lost_bytes = 0;

    std::uint64_t contradictions = 0;

private:
    const symbols::SymbolTable& symbols();
    Function describe(std::uint64_t address);
    void name_from(const symbols::Symbol& symbol, Function& function);
    std::string name_by_address(std::uint64_t address) const;

    symbols::Binary* binary_;
    std::uint64_t id_;
    std::optional<symbols::SymbolTable> own_symbols_;
    std::map<std::uint64_t, Function> functions_;  ///< Those asked for so far, by last address
    std::map<std::uint64_t, Function> called_;
    std::unordered_map<std::string_view, std::uint64_t> addresses_;
    bool is_indexed_ = false;
    std::vector<std::uint64_t> unwind_starts_;
    std::vector<symbols::Stub> stubs_;
    std::optional<symbols::LoadedModule> loaded_;
};

}  // namespace braid::execution
