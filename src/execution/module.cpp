#include "execution/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace braid::execution {

std::string Module::build_id() const {
    return file() ? file()->build_id() : binary_ ? binary_->build_id() : "";
}

const symbols::SymbolTable& Module::symbols() {
    if (!own_symbols_ && !file()) own_symbols_.emplace();
    return own_symbols_ ? *own_symbols_ : binary_->symbols();
}

const symbols::LoadedModule& Module::load(std::uint64_t base,
                                          const symbols::LoadedModule::Lookup& find_symbol) {
    if (!loaded_) {
        // A module has no segments, so only symbols that the trace supplied give its start an address.
        symbols::LoadedModule::Anchors anchors;
        if (const auto start = binary_->address_of(0)) {
            for (const symbols::Symbol& symbol : binary_->symbols().all()) {
                anchors.emplace(symbol.linker_name, symbol.address - *start);
            }
        }
        loaded_.emplace(*file(), base, anchors, find_symbol);
        own_symbols_.emplace(loaded_->functions());
        is_indexed_ = true;
    }
    return *loaded_;
}

std::optional<std::uint64_t> Module::address_of(std::string_view linker_name) {
    if (addresses_.empty()) {
        for (const symbols::Symbol& symbol : symbols().all()) {
            addresses_.try_emplace(symbol.linker_name, symbol.address);
        }
    }
    const auto found = addresses_.find(linker_name);
    return found != addresses_.end() ? found->second : symbols().address_of(linker_name);
}

std::string Module::name_by_address(std::uint64_t address) const {
    return binary_ ? fmt::format("{}+{:#x}", short_name(), address) : fmt::format("{:#x}", address);
}

void Module::name_from(const symbols::Symbol& symbol, Function& function) {
    const std::string_view name = symbol.linker_name;
    function.linker_name = name;
    function.name = symbols::demangle(name);
    function.is_stub = name.ends_with("_veneer") || name.ends_with("_from_thumb") ||
                       name.ends_with("_from_arm") ||
                       (name.starts_with("__") && name.find("Thunk_") != name.npos);
    function.saves_context = name.ends_with("setjmp") || name == "getcontext" || name == "swapcontext";
    function.resumes = name.ends_with("_Unwind_Resume") || name == "__cxa_end_cleanup";
    function.unwinds = function.resumes || name.find("longjmp") != name.npos || name == "__cxa_throw" ||
                       name == "__cxa_rethrow" || name.ends_with("_Unwind_RaiseException") ||
                       name.ends_with("_Unwind_ForcedUnwind") || name.ends_with("_Unwind_Resume_or_Rethrow");
    // Compilers move a function's unlikely paths away from it.
    constexpr std::string_view cold = ".cold";
    const std::size_t suffix = name.find(cold);
    if (suffix == name.npos) return;
    const auto whole = address_of(name.substr(0, suffix));
    const symbols::Symbol* home = whole ? symbols().find(*whole) : nullptr;
    if (home && home->linker_name.find(cold) == name.npos) function.home = function_at(*whole).home;
}

Function Module::describe(std::uint64_t address) {
    if (!std::exchange(is_indexed_, true) && file()) {
        unwind_starts_ = symbols::unwind_starts(*file());
        stubs_ = symbols::find_stubs(*file());
    }
    Function function{.end = UINT64_MAX, .module = this};
    const auto narrow = [&](std::uint64_t bound) {
        if (bound <= address) function.start = std::max(function.start, bound);
        if (bound > address) function.end = std::min(function.end, bound);
    };
    const std::vector<symbols::Symbol>& all = symbols().all();
    const auto next = std::ranges::upper_bound(all, address, {}, &symbols::Symbol::address);
    if (next != all.end()) narrow(next->address);
    if (next != all.begin()) {
        narrow(next[-1].address);
        narrow(next[-1].address + next[-1].size);
    }
    for (const symbols::Section& section :
         file() && !loaded_ ? std::span(file()->sections()) : std::span<const symbols::Section>()) {
        if (!symbols::is_linkage_table(section)) continue;
        narrow(section.address);
        narrow(section.address + section.size);
        function.is_stub |= address - section.address < section.size;
    }
    if (function.is_stub) {
        const auto stub = std::ranges::upper_bound(stubs_, address, {}, &symbols::Stub::address);
        if (stub != stubs_.end()) narrow(stub->address);
        const bool is_named = stub != stubs_.begin() && stub[-1].address >= function.start;
        if (is_named) narrow(stub[-1].address);
        function.name = is_named && !stub[-1].linker_name.empty()
                            ? symbols::demangle(stub[-1].linker_name) + "@plt"
                            : name_by_address(function.start) + "@plt";
    } else if (const symbols::Symbol* symbol = symbols().find(address)) {
        name_from(*symbol, function);
    } else {
        const auto unwound = std::ranges::upper_bound(unwind_starts_, address);
        if (unwound != unwind_starts_.end()) narrow(*unwound);
        function.is_vague = unwound == unwind_starts_.begin() || unwound[-1] < function.start;
        if (!function.is_vague) narrow(unwound[-1]);
        function.name = !function.is_vague              ? name_by_address(function.start)
                        : short_name().starts_with('[') ? std::string(short_name())
                                                        : fmt::format("[{}]", short_name());
    }
    return function;
}

const Function& Module::function_at(std::uint64_t address) {
    address = std::min(address, UINT64_MAX - 1);
    const auto known = functions_.lower_bound(address);
    if (known != functions_.end() && known->second.start <= address) return known->second;
    Function described = describe(address);
    const std::uint64_t last = described.end - 1;
    Function& function = functions_.try_emplace(last, std::move(described)).first->second;
    if (!function.home) function.home = &function;
    return function;
}

const Function& Module::function_called_at(std::uint64_t address) {
    const Function& around = function_at(address);
    if (!around.is_vague) return around;
    const auto [entry, is_new] = called_.try_emplace(address, around);
    if (is_new) {
        entry->second.name = name_by_address(address);
        entry->second.entry = address;
    }
    return entry->second;
}

}  // namespace braid::execution
