#pragma once

#include <fstream>
#include <string>
#include <vector>

namespace braid::record {

/// The functions in /proc/kallsyms. Once it is made, only the keeper's thread uses it.
class KernelNames {
public:
    /// Whether the file shows addresses is settled when it is opened, so it can be read on after root's
    /// rights are gone.
    KernelNames();

    /// The symbol at the start of the kernel's code. Its address is 0 if addresses are hidden.
    std::uint64_t anchor_address() const { return anchor_address_; }
    const std::string& anchor_name() const { return anchor_name_; }

    /// Each gives lines in the form of kallsyms, and none twice.
    std::string describe_all();
    /// Each function is followed by a line of the type `-` at its end.
    std::string describe(const std::vector<std::uint64_t>& addresses);

private:
    struct Line {
        std::uint64_t address = 0;
        std::size_t place = 0;
        bool is_described = false;
    };

    void load();

    std::ifstream file_;
    std::uint64_t anchor_address_ = 0;
    std::string anchor_name_;
    std::string text_;
    std::vector<Line> lines_;
};

}  // namespace braid::record
