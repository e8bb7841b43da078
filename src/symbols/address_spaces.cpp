#include "symbols/address_spaces.hpp"

namespace braid::symbols {

void AddressSpaces::map(std::int32_t pid, const Mapping& mapping) {
    if (mapping.end <= mapping.start) return;
    auto& space = spaces_[pid];
    mapping_count_ -= space.size();
    for (auto next = space.upper_bound(mapping.start);
         next != space.end() && next->second.start < mapping.end;) {
        const auto old = next->second;
        next = space.erase(next);
        if (old.start < mapping.start)
            space[mapping.start] = {old.start, mapping.start, old.file_offset, old.binary};
        if (old.end > mapping.end) {
            space[old.end] = {mapping.end, old.end, old.file_offset + (mapping.end - old.start), old.binary};
        }
    }
    space[mapping.end] = mapping;
    mapping_count_ += space.size();
}

void AddressSpaces::fork(std::int32_t parent, std::int32_t child) {
    // Copies are how a small trace could ask for any number.
    constexpr std::size_t most_mappings = 8 << 20;
    if (parent == child) return;
    clear(child);
    const auto found = spaces_.find(parent);
    if (found == spaces_.end()) return;
    const Space& inherited = found->second;
    if (mapping_count_ + inherited.size() <= most_mappings) {
        mapping_count_ += inherited.size();
        spaces_[child] = inherited;
    } else if (warn_) {
        warn_("the traced processes have more than the limit of " + std::to_string(most_mappings) +
              " mappings, so later ones lack what they inherit; trace fewer at once");
    }
}

void AddressSpaces::clear(std::int32_t pid) {
    if (const auto removed = spaces_.extract(pid)) mapping_count_ -= removed.mapped().size();
}

void AddressSpaces::anchor_kernel(Binary& image, std::string_view symbol, std::uint64_t address) {
    kernel_image_ = &image;
    anchor_symbol_ = symbol;
    anchor_address_ = address;
    kernel_slide_.reset();
}

std::uint64_t AddressSpaces::kernel_slide() {
    if (!kernel_slide_) {
        const auto linked = kernel_image_->symbols().address_of(anchor_symbol_);
        kernel_slide_ = linked && anchor_address_ ? anchor_address_ - *linked : 0;
    }
    return *kernel_slide_;
}

const Mapping* AddressSpaces::find(std::int32_t pid, std::uint64_t address) const {
    const auto space = spaces_.find(pid);
    if (space == spaces_.end()) return nullptr;
    const auto found = space->second.upper_bound(address);
    return found != space->second.end() && found->second.start <= address ? &found->second : nullptr;
}

bool AddressSpaces::conflicts(std::int32_t pid, const Mapping& mapping) const {
    const auto space = spaces_.find(pid);
    if (space == spaces_.end()) return false;
    for (auto next = space->second.upper_bound(mapping.start);
         next != space->second.end() && next->second.start < mapping.end; ++next) {
        const Mapping& old = next->second;
        const bool is_file = old.binary->path().starts_with('/') && !old.binary->path().starts_with("//");
        const bool moves = old.start - old.file_offset != mapping.start - mapping.file_offset;
        if (old.binary != mapping.binary || (is_file && moves)) return true;
    }
    return false;
}

Location AddressSpaces::locate(std::int32_t pid, std::uint64_t address) {
    const auto* mapping = find(pid, address);
    if (!mapping) return {};

    Location location{mapping->binary->path()};
    auto* binary = mapping->binary;
    std::optional<std::uint64_t> linked;
    if (pid != kernel) {
        linked = binary->address_of(address - mapping->start + mapping->file_offset);
    } else if (kernel_image_ && (binary == kernel_image_ || kernel_slide() == 0)) {
        // kallsyms lists modules too, but their addresses only hold for the boot that it is from.
        binary = kernel_image_;
        linked = address - kernel_slide();
    }
    if (const auto* symbol = linked ? binary->symbols().find(*linked) : nullptr) {
        location.symbol = binary->symbols().name(*symbol);
        location.offset = *linked - symbol->address;
    }
    return location;
}

}  // namespace braid::symbols
