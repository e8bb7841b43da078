#include "record/etm/filters.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <tuple>

#include "base/error.hpp"
#include "base/mapped_file.hpp"
#include "base/text.hpp"
#include "record/etm/elf_outline.hpp"

namespace braid::record {
namespace {

[[noreturn]] void refuse_filter(const Filter& filter, const std::string& problem) {
    throw Error("cannot use '" + filter.text + "': " + problem);
}

std::vector<AddressRange> in_kernel(const Filter& filter, const std::string& symbols) {
    if (filter.kind == Filter::Kind::binary) refuse_filter(filter, "write just 'kernel' to trace all of it");
    if (filter.function.empty()) return {{filter.begin, filter.is_point() ? 0 : filter.end - filter.begin}};
    const std::vector<AddressRange> found = find_kernel_symbol(symbols, filter.function);
    if (found.empty()) refuse_filter(filter, "/proc/kallsyms has no such function");
    return found;
}

/// As offsets in the file.
std::vector<AddressRange> in_file(const Filter& filter, const std::string& path,
                                  FunctionFinder find_function) {
    const std::optional<ElfOutline> outline = ElfOutline::read(MappedFile(path).bytes());
    if (!outline || outline->code.empty())
        refuse_filter(filter, path + " is not a program or library; name one after '@' or in binary=");
    const std::vector<ElfOutline::Segment>& code = outline->code;
    if (filter.kind == Filter::Kind::binary) {
        const auto end_of = [](const ElfOutline::Segment& one) { return one.offset + one.size; };
        const std::uint64_t begin = std::ranges::min(code, {}, &ElfOutline::Segment::offset).offset;
        return {{begin, end_of(std::ranges::max(code, {}, end_of)) - begin}};
    }

    std::vector<AddressRange> ranges{{filter.begin, filter.is_point() ? 0 : filter.end - filter.begin}};
    if (!filter.function.empty()) {
        if (!find_function) {
            throw UsageError("cannot use '" + filter.text +
                             "': braid-record reads no symbols; give the addresses that 'nm -S' shows, as in "
                             "range=0x1040+0x80");
        }
        ranges.clear();
        for (const auto& [address, size] : find_function(path, filter.function, !filter.is_point())) {
            ranges.push_back({address, size});
        }
        if (ranges.empty()) {
            refuse_filter(filter, path +
                                      " has no such function; it may be inlined or stripped, or in a library "
                                      "(NAME@LIBRARY)");
        }
    }
    for (AddressRange& range : ranges) {
        const auto segment = std::ranges::find_if(code, [&](const ElfOutline::Segment& one) {
            return range.begin - one.address < one.size &&
                   range.size <= one.size - (range.begin - one.address);
        });
        if (segment == code.end()) {
            refuse_filter(filter, "the code of " + path + " is at " + hexadecimal(code.front().address) +
                                      "-" + hexadecimal(code.back().address + code.back().size) +
                                      "; give addresses as objdump shows them, or add @kernel");
        }
        range.begin += segment->offset - segment->address;
    }
    return ranges;
}

/// Comparators are few, so ranges that meet become one.
void merge_neighbours(std::vector<Clause>& clauses) {
    std::ranges::sort(clauses, {},
                      [](const Clause& one) { return std::tie(one.file, one.range.begin, one.kind); });
    std::vector<Clause> merged;
    for (const Clause& clause : clauses) {
        Clause* last = merged.empty() ? nullptr : &merged.back();
        if (last && last->file == clause.file && last->kind == clause.kind &&
            clause.range.begin - last->range.begin <= last->range.size) {
            last->range.size =
                std::max(last->range.size, clause.range.begin - last->range.begin + clause.range.size);
        } else {
            merged.push_back(clause);
        }
    }
    clauses = std::move(merged);
}

}  // namespace

std::vector<AddressRange> find_kernel_symbol(const std::string& kernel_symbols, const std::string& name) {
    std::vector<AddressRange> found;
    std::vector<std::uint64_t> addresses;
    std::istringstream lines(kernel_symbols);
    for (std::string line; std::getline(lines, line);) {
        const std::size_t space = line.find(' ');
        const std::uint64_t address = std::strtoull(line.c_str(), nullptr, 16);
        if (space == std::string::npos || space + 3 > line.size() || address == 0) continue;
        addresses.push_back(address);
        if (line.substr(space + 3, line.find('\t') - space - 3) == name) found.push_back({address, 0});
    }
    if (addresses.empty()) {
        throw Error(
            "/proc/kallsyms hides the kernel's addresses; run braid with sudo, and with "
            "kernel.kptr_restrict below 2");
    }
    std::ranges::sort(addresses);
    for (AddressRange& range : found) {
        const auto next = std::ranges::upper_bound(addresses, range.begin);
        range.size = next == addresses.end() ? 0 : *next - range.begin;
    }
    return found;
}

std::string keep_module_symbols(const std::string& kernel_symbols) {
    std::string anchors;
    std::string modules;
    std::istringstream lines(kernel_symbols);
    for (std::string line; std::getline(lines, line);) {
        if (line.ends_with(" _text") || line.ends_with(" _stext")) anchors.append(line) += '\n';
        if (line.ends_with(']') && to_lower(line).find(" t ") != std::string::npos)
            modules.append(line) += '\n';
    }
    return modules.empty() ? "" : anchors + modules;
}

std::vector<Clause> resolve_filters(const std::vector<Filter>& filters, const std::string& program,
                                    const std::string& kernel_symbols, FunctionFinder find_function) {
    std::vector<Clause> clauses;
    for (const Filter& filter : filters) {
        if (filter.is_point() != filters.front().is_point()) {
            throw UsageError("cannot use '" + filter.text + "' with '" + filters.front().text +
                             "': the kernel takes either ranges or start and stop points");
        }
        std::string path;
        if (filter.file != "kernel") {
            const std::string& named = filter.file.empty() ? program : filter.file;
            if (named.empty()) refuse_filter(filter, "with -a, a filter can only be @kernel");
            std::error_code failure;
            path = std::filesystem::canonical(named, failure);
            if (failure)
                refuse_filter(filter, "cannot open " + named + ": " + failure.message() + "; give its path");
            if (path.find_first_of(" ,\n") != std::string::npos)
                refuse_filter(filter,
                              "the kernel cannot take the space or comma in " + path + "; move the file");
        }
        for (AddressRange range :
             path.empty() ? in_kernel(filter, kernel_symbols) : in_file(filter, path, find_function)) {
            if (filter.is_point()) range.size = 0;
            if (!filter.is_point() && range.size == 0)
                refuse_filter(filter, "its size is not known; use range=");
            clauses.push_back({filter.is_point() ? filter.kind : Filter::Kind::range, range, path});
        }
    }
    merge_neighbours(clauses);
    return clauses;
}

std::string filter_string(const std::vector<Clause>& clauses) {
    std::vector<std::string> texts;
    for (const Clause& clause : clauses) {
        std::string text = !clause.is_point()                   ? "filter "
                           : clause.kind == Filter::Kind::start ? "start "
                                                                : "stop ";
        text += to_lower(hexadecimal(clause.range.begin));
        // The driver gives the comparator the address after the range, and the comparator includes it.
        if (!clause.is_point())
            text += "/" + to_lower(hexadecimal(std::max<std::uint64_t>(clause.range.size - 1, 1)));
        texts.push_back(clause.file.empty() ? text : text + "@" + clause.file);
    }
    return joined(texts, ",");
}

}  // namespace braid::record
