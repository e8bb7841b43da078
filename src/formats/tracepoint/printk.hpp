#pragma once

#include <functional>

#include "kernel_abi/tracing_data.hpp"

namespace braid::tracepoint {

struct CodePlace {
    std::string_view symbol;  ///< Empty if not known.
    std::uint64_t offset = 0;
};

using KernelSymbols = std::function<CodePlace(std::uint64_t address)>;

/// Formats the arguments of a `trace_printk`, as the kernel's `vbin_printf` packed them.
std::string format_printk(std::string_view format, Bytes arguments, const kernel_abi::TracingData& data,
                          const KernelSymbols& symbols);

}  // namespace braid::tracepoint
