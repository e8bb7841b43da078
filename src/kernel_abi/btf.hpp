#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace braid::kernel_abi {

/// The running kernel's description of its own types (Documentation/bpf/btf.rst), for the places of members.
class Btf {
public:
    /// Any bytes will do: what cannot be read is not found.
    explicit Btf(std::string bytes);
    Btf(const Btf&) = delete;
    Btf& operator=(const Btf&) = delete;

    /// In bytes. The member may be in an unnamed structure or union.
    std::optional<std::uint32_t> offset_of(std::string_view structure, std::string_view member) const;
    /// The ID of the type by which a program attaches to a tracepoint.
    std::optional<std::uint32_t> tracepoint(std::string_view name) const;

private:
    /// 0 beyond the end.
    std::uint32_t word(std::size_t place) const;
    std::string_view name_at(std::size_t place) const;
    std::optional<std::uint32_t> find_member(std::uint32_t type, std::string_view member,
                                             unsigned& budget) const;

    std::string bytes_;
    std::size_t strings_ = 0;
    /// Where each type lies, by its ID.
    std::vector<std::size_t> places_{0};
    std::unordered_map<std::string_view, std::uint32_t> named_;
};

}  // namespace braid::kernel_abi
