#include <elf.h>

#include <algorithm>

#include "base/byte_reader.hpp"
#include "base/read_whole.hpp"
#include "execution/code_map.hpp"

// Which file holds an address, and its bytes there.

namespace braid::execution {
namespace {

constexpr std::uint64_t page_size = 4096;

/// The part of `region` from `start` up to `end`.
Region clipped(Region region, std::uint64_t start, std::uint64_t end) {
    start = std::max(start, region.start);
    region.end = std::min(end, region.end);
    region.code = clip(region.code, start - region.start, region.end - start);
    region.start = start;
    return region;
}

Region page_around(Region region, std::uint64_t address) {
    const std::uint64_t start = address & ~(page_size - 1);
    return clipped(region, start, start + std::min(page_size, ~start));
}

std::optional<Region> segment_region(const symbols::ElfFile& file, std::uint64_t bias, std::uint64_t address,
                                     Module& module) {
    for (const symbols::Segment& segment : file.segments()) {
        const std::uint64_t start = segment.address + bias;
        if (address - start < segment.bytes.size())
            return Region{start, start + segment.bytes.size(), bias, &module, segment.bytes};
    }
    return std::nullopt;
}

}  // namespace

Region Space::region_at(std::uint64_t address) {
    const auto lock = code_map_.lock();
    const auto known = regions_.upper_bound(address);
    if (known != regions_.end() && known->second.holds(address)) return known->second;
    if (const std::optional<Region> found = code_map_.find_region(*this, address))
        return regions_[found->end] = *found;
    Region unmapped{0, UINT64_MAX, 0, &code_map_.modules_.front()};
    if (const auto window = dumps_ ? dumps_->find(address, context_) : coresight::Memory::Window();
        !window.bytes.empty()) {
        unmapped = {window.address, window.address + window.bytes.size(), 0, unmapped.module, window.bytes};
    }
    return page_around(unmapped, address);
}

Bytes Space::code_at(std::uint64_t address) {
    const Region region = region_at(address);
    return clip(region.code, address - region.start);
}

Module& CodeMap::module_of(symbols::Binary& binary) {
    Module*& module = modules_by_binary_[&binary];
    if (!module) module = &modules_.emplace_back(&binary);
    return *module;
}

void CodeMap::map_kernel(const process::Mapping& mapping, std::string_view symbol, std::uint64_t address) {
    if (mapping.binary->path() != symbols::kernel_path) return kernel_modules_.map(mapping);
    kernel_ = mapping.binary;
    kernel_symbol_ = symbol;
    kernel_address_ = address;
    // Where a recorder may not know the kernel's place, it claims every address.
    constexpr std::uint64_t upper_half = 1ULL << 63;
    constexpr std::uint64_t upper_half_of_32_bits = 1ULL << 31;
    process::Mapping bounded = mapping;
    if (bounded.start == 0) bounded.start = mapping.end > upper_half ? upper_half : upper_half_of_32_bits;
    kernel_image_.map(bounded);
}

void CodeMap::use_kernel_copy(const std::string& folder) {
    try {
        kernel_copy_.emplace(folder + "/kcore");
    } catch (const Error&) {
        return;
    }
    kernel_copy_symbols_ = read_whole(folder + "/kallsyms");
    kernel_copy_module_ = &module_of(binaries_.get("[kernel.kcore]"));
    kernel_copy_module_->use_symbols(symbols::SymbolTable::from_kallsyms(kernel_copy_symbols_));
}

std::uint64_t CodeMap::kernel_bias() {
    if (!kernel_bias_) {
        const auto linked = kernel_->symbols().address_of(kernel_symbol_);
        const symbols::Section* section =
            kernel_->file()->find_section(kernel_symbol_ == "_text" ? ".head.text" : ".text");
        const std::uint64_t anchor = linked.value_or(section ? section->address : kernel_address_);
        kernel_bias_ = kernel_address_ != 0 ? kernel_address_ - anchor : 0;
    }
    return *kernel_bias_;
}

std::optional<Region> CodeMap::kernel_image_region(std::uint64_t address) {
    if (!kernel_ || !kernel_->file()) return std::nullopt;
    return segment_region(*kernel_->file(), kernel_bias(), address, module_of(*kernel_));
}

std::optional<Region> CodeMap::kernel_region(std::uint64_t address) {
    const process::Mapping* loaded = kernel_modules_.find(address);
    const process::Mapping* image = kernel_image_.find(address);
    if (auto copy =
            kernel_copy_ ? segment_region(*kernel_copy_, 0, address, *kernel_copy_module_) : std::nullopt) {
        // The copy has the code as the kernel patched it, and the image has the lines.
        if (const auto linked = kernel_image_region(address)) {
            copy = clipped(*copy, linked->start, linked->end);
            copy->module = linked->module;
            copy->bias = linked->bias;
        }
        return page_around(*copy, address);
    }
    if (loaded) {
        Module& module = module_of(*loaded->binary);
        if (!module.file() || module.file()->type() != ET_REL)
            return Region{loaded->start, loaded->end, loaded->start, &module};
        const auto find_symbol = [&](std::string_view name) -> std::uint64_t {
            const auto linked =
                kernel_ && kernel_->file() ? module_of(*kernel_).address_of(name) : std::nullopt;
            return linked ? *linked + kernel_bias() : 0;
        };
        const symbols::LoadedModule& laid_out = module.load(loaded->start, find_symbol);
        const auto [start, end, code] = laid_out.around(address - loaded->start);
        if (code.empty() && !laid_out.is_whole()) {
            binaries_.warner()(
                name_ + ": code in " + std::string(module.path()) +
                " is not decoded, because the trace does not say where the kernel put it; record "
                "with 'perf record --kcore', or give that boot's proc/kallsyms under --sysroot");
        }
        return Region{loaded->start + start, loaded->start + end, loaded->start, &module, code};
    }
    // A recorder's idea of the image's bounds leaves out parts that do run.
    const bool is_near = image || (kernel_address_ != 0 && kernel_address_ - address < 1 << 24);
    if (const auto region = is_near ? kernel_image_region(address) : std::nullopt) return region;
    if (!is_near || kernel_->file()) return std::nullopt;
    return page_around({0, UINT64_MAX, 0, &module_of(*kernel_)}, address);
}

std::optional<Region> CodeMap::file_region(const process::Mapping& mapping, std::uint64_t address) {
    Module& module = module_of(*mapping.binary);
    const std::uint64_t origin = mapping.start - mapping.file_offset;
    if (!module.file()) return Region{mapping.start, mapping.end, origin, &module};
    for (const symbols::Segment& segment : module.file()->segments()) {
        const std::uint64_t start = origin + segment.file_offset;
        if (!segment.executable || address - start >= segment.bytes.size()) continue;
        return clipped({start, start + segment.bytes.size(), start - segment.address, &module, segment.bytes},
                       mapping.start, mapping.end);
    }
    return std::nullopt;
}

std::optional<Region> CodeMap::find_region(const Space& space, std::uint64_t address) {
    const auto region_in = [&](const process::AddressSpace& candidate) {
        const process::Mapping* mapping = candidate.mappings.find(address);
        return mapping ? file_region(*mapping, address) : std::nullopt;
    };
    if (const auto own = region_in(space.space_)) return own;
    if (const auto kernel = kernel_region(address)) return kernel;
    // Code did run here, so the moment must have been a little off.
    constexpr int most_tried = 8;
    const process::AddressSpace* later = space.space_.later;
    for (int count = 0; later && count < most_tried; ++count, later = later->later) {
        if (const auto region = region_in(*later)) return page_around(*region, address);
    }
    const auto region = space.space_.earlier ? region_in(*space.space_.earlier) : std::nullopt;
    return region ? std::optional(page_around(*region, address)) : std::nullopt;
}

}  // namespace braid::execution
