#include <braid/coresight/memory.hpp>
#include <braid/error.hpp>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <vector>

#include "coresight/access.hpp"

namespace braid::coresight {

std::uint8_t Space::of(const Context& context) {
    const std::int8_t level = context.exception_level;
    switch (context.security) {
        case Security::secure:
            return level < 0 ? secure : level == 3 ? el3 : level == 2 ? el2_secure : el1_secure;
        case Security::non_secure:
            return level < 0 ? non_secure : level == 2 ? el2_non_secure : el1_non_secure;
        case Security::realm:
            return level == 2 ? el2_realm : el1_realm;
        default:
            return root;
    }
}

struct Memory::State {
    struct Piece {
        bool is_seen_from(const Context& context) const {
            if (!(scope.spaces & Space::of(context)) || window.bytes.empty()) return false;
            if (scope.context_id && !(context.has_context_id && context.context_id == scope.context_id))
                return false;
            return !scope.vmid || (context.has_vmid && context.vmid == scope.vmid);
        }

        Window window;
        Scope scope;
        std::shared_ptr<const void> owner;
    };

    std::vector<Piece> pieces;
    Reader reader;
    bool has_spaces = false;
    bool has_context_ids = false;
    bool has_vmids = false;
};

Memory::Memory() : state_(std::make_unique<State>()) {}
Memory::Memory(const Memory& other) : state_(std::make_unique<State>(*other.state_)) {}
Memory::~Memory() = default;

Memory& Memory::operator=(const Memory& other) {
    if (this != &other) *state_ = *other.state_;
    return *this;
}

void Memory::set_reader(Reader reader) {
    state_->reader = std::move(reader);
}

void Memory::add(std::uint64_t address, std::span<const std::uint8_t> bytes, const Scope& scope) {
    // Nothing wraps around the end of the address space.
    if (bytes.size() > UINT64_MAX - address) bytes = bytes.first(UINT64_MAX - address);
    state_->pieces.push_back({{address, bytes}, scope});
    state_->has_spaces |= scope.spaces != Space::any;
    state_->has_context_ids |= scope.context_id.has_value();
    state_->has_vmids |= scope.vmid.has_value();
}

void Memory::add_file(std::uint64_t address, const std::string& path, const Scope& scope,
                      std::uint64_t offset, std::uint64_t size) {
    std::error_code error;
    const std::uint64_t file_size = std::filesystem::file_size(path, error);
    if (error) throw Error("cannot read " + path + ": " + error.message());
    if (offset > file_size) throw Error(path + " ends before offset " + std::to_string(offset));
    const auto bytes = std::make_shared<std::vector<std::uint8_t>>(std::min(size, file_size - offset));
    std::ifstream file(path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(offset));
    if (!file.read(reinterpret_cast<char*>(bytes->data()), static_cast<std::streamsize>(bytes->size()))) {
        throw Error("cannot read " + path + ": " + std::generic_category().message(errno));
    }
    add(address, *bytes, scope);
    state_->pieces.back().owner = bytes;
}

Memory::Window Memory::find(std::uint64_t address, const Context& context) const {
    std::uint64_t low = 0;
    std::uint64_t high = UINT64_MAX;
    for (const State::Piece& piece : state_->pieces) {
        if (!piece.is_seen_from(context)) continue;
        const Window& window = piece.window;
        const std::uint64_t end = window.address + window.bytes.size();
        if (end <= address) {
            low = std::max(low, end);
        } else if (window.address > address) {
            high = std::min(high, window.address);
        } else {
            low = std::max(low, window.address);
            return {low, window.bytes.subspan(low - window.address, std::min(high, end) - low)};
        }
    }
    return {};
}

const Memory::Reader& MemoryAccess::reader(const Memory& memory) {
    return memory.state_->reader;
}

std::uint64_t MemoryAccess::gap_size(const Memory& memory, std::uint64_t address, const Context& context) {
    std::uint64_t size = UINT64_MAX;
    for (const Memory::State::Piece& piece : memory.state_->pieces) {
        if (piece.window.address > address && piece.is_seen_from(context))
            size = std::min(size, piece.window.address - address);
    }
    return size;
}

Context MemoryAccess::simplify(const Memory& memory, const Context& context) {
    if (memory.state_->reader) return context;
    Context simple;
    if (memory.state_->has_spaces) {
        simple.security = context.security;
        simple.exception_level = context.exception_level;
    }
    if (memory.state_->has_context_ids) {
        simple.has_context_id = context.has_context_id;
        simple.context_id = context.context_id;
    }
    if (memory.state_->has_vmids) {
        simple.has_vmid = context.has_vmid;
        simple.vmid = context.vmid;
    }
    return simple;
}

}  // namespace braid::coresight
