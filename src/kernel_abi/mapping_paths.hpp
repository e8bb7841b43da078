#pragma once

#include <string_view>

/// What the kernel gives as the path of a mapping.
namespace braid::kernel_abi {

inline std::string_view without_deleted_mark(std::string_view path) {
    constexpr std::string_view mark = " (deleted)";
    return path.ends_with(mark) ? path.substr(0, path.size() - mark.size()) : path;
}

/// Whether the program has filled this memory itself. Shared memory and huge pages have files that nobody
/// sees.
inline bool is_anonymous_path(std::string_view path) {
    for (const std::string_view start : {"//anon", "[anon", "[heap]", "[stack", "/anon_hugepage", "/dev/zero",
                                         "/SYSV", "/memfd:", "/dev/hugepages/"}) {
        if (path.starts_with(start)) return true;
    }
    return path.find("/libhugetlbfs.tmp.") != std::string_view::npos;
}

}  // namespace braid::kernel_abi
