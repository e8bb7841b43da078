#include "record/etm/kernel_code.hpp"

#include <fcntl.h>
#include <link.h>

#include <algorithm>

#include "base/append_bytes.hpp"
#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/scan.hpp"
#include "record/user.hpp"

namespace braid::record {
namespace {

/// Only functions, so that none of the kernel's data is copied.
std::vector<AddressRange> find_kernel_code(const std::string& kernel_symbols) {
    std::vector<std::pair<std::uint64_t, bool>> symbols;
    for (std::string_view rest = kernel_symbols; !rest.empty();) {
        const std::string line(take_until(rest, '\n'));
        const bool is_module_code = line.ends_with(']') && contains(to_lower(line), " t ");
        symbols.emplace_back(std::strtoull(line.c_str(), nullptr, 16), is_module_code);
    }
    std::ranges::sort(symbols);
    std::vector<AddressRange> ranges;
    const std::uint64_t page = getpagesize();
    for (std::size_t index = 0; index < symbols.size(); ++index) {
        const auto [address, is_module_code] = symbols[index];
        if (!is_module_code) continue;
        // No size is given, so a module's last function is taken to end within the following page.
        const std::uint64_t next = index + 1 < symbols.size() ? symbols[index + 1].first : UINT64_MAX;
        const bool is_last = next - address > 16 * page || !symbols[index + 1].second;
        const std::uint64_t end = is_last ? std::min(next, (address / page + 2) * page) : next;
        if (ranges.empty() || ranges.back().begin + ranges.back().size != address)
            ranges.push_back({address});
        ranges.back().size = end - ranges.back().begin;
    }
    const std::vector<AddressRange> start = find_kernel_symbol(kernel_symbols, "_stext");
    const std::vector<AddressRange> end = find_kernel_symbol(kernel_symbols, "_etext");
    if (start.empty() || end.empty()) throw Error("/proc/kallsyms does not say where it lies");
    ranges.push_back({start.front().begin, end.front().begin - start.front().begin});
    return ranges;
}

}  // namespace

void save_kernel_code(const EtmPlan& plan, const std::string& folder) {
    const Descriptor memory = [&] {
        const RootFiles root;
        return Descriptor(open((plan.system->root() + "/proc/kcore").c_str(), O_RDONLY | O_CLOEXEC));
    }();
    if (!memory) throw_errno("cannot open /proc/kcore");
    const auto read_at = [&](std::uint64_t offset, void* out, std::size_t size) {
        if (pread(memory.get(), out, size, static_cast<off_t>(offset)) != static_cast<ssize_t>(size))
            throw_errno("cannot read /proc/kcore");
    };
    ElfW(Ehdr) header{};
    read_at(0, &header, sizeof header);
    std::vector<ElfW(Phdr)> segments(header.e_phnum);
    read_at(header.e_phoff, segments.data(), segments.size() * sizeof segments[0]);

    const std::vector<AddressRange> ranges = find_kernel_code(plan.kernel_symbols);
    std::string code;
    std::string table;
    const std::size_t code_offset = sizeof header + ranges.size() * sizeof segments[0];
    for (const AddressRange& range : ranges) {
        const auto holder = std::ranges::find_if(segments, [&](const ElfW(Phdr) & segment) {
            return segment.p_type == PT_LOAD && range.begin - segment.p_vaddr < segment.p_filesz;
        });
        ElfW(Phdr) copy{};
        if (holder != segments.end()) {
            const std::uint64_t skipped = range.begin - holder->p_vaddr;
            copy.p_type = PT_LOAD;
            copy.p_flags = PF_R | PF_X;
            copy.p_offset = code_offset + code.size();
            copy.p_vaddr = range.begin;
            copy.p_filesz = copy.p_memsz = std::min<std::uint64_t>(range.size, holder->p_filesz - skipped);
            code.resize(code.size() + copy.p_filesz);
            read_at(holder->p_offset + skipped, &code[copy.p_offset - code_offset], copy.p_filesz);
        }
        append_raw(table, copy);
    }
    header.e_phoff = sizeof header;
    header.e_phnum = static_cast<std::uint16_t>(ranges.size());
    std::string file;
    append_raw(file, header);
    write_private_file(folder + "/kallsyms", plan.kernel_symbols);
    write_private_file(folder + "/modules", plan.kernel_modules);
    write_private_file(folder + "/kcore", file.append(table).append(code));
}

}  // namespace braid::record
