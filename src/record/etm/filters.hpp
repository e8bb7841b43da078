#pragma once

#include "record/etm/request.hpp"
#include "record/options.hpp"

namespace braid::record {

struct AddressRange {
    std::uint64_t begin = 0;
    std::uint64_t size = 0;
};

/// A filter as the kernel takes it.
struct Clause {
    Filter::Kind kind = Filter::Kind::range;
    AddressRange range;  ///< In the file, or with none, in the kernel's addresses.
    std::string file;

    bool is_point() const { return kind == Filter::Kind::start || kind == Filter::Kind::stop; }
};

/// `program` is the file that a filter means unless it names another, and `kernel_symbols` the text of
/// /proc/kallsyms. Throws Error.
std::vector<Clause> resolve_filters(const std::vector<Filter>& filters, const std::string& program,
                                    const std::string& kernel_symbols, FunctionFinder find_function);

/// For PERF_EVENT_IOC_SET_FILTER.
std::string filter_string(const std::vector<Clause>& clauses);

/// The lines that say where the code of modules lies, and two that tell this boot from others. Empty without
/// modules.
std::string keep_module_symbols(const std::string& kernel_symbols);

/// A symbol of the kernel's, up to the next. Throws Error if the addresses are hidden.
std::vector<AddressRange> find_kernel_symbol(const std::string& kernel_symbols, const std::string& name);

}  // namespace braid::record
