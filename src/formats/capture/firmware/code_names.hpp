#pragma once

#include "formats/capture/images.hpp"
#include "timeline/value.hpp"

namespace braid::capture {

/// Names addresses from the user's images.
class CodeNames {
public:
    /// As timeline::CodeFields reads them. An address that has no name stands for itself.
    struct Code {
        timeline::Value symbol;
        timeline::Value binary;
        timeline::Value binary_id;
        timeline::Value function_address;
    };

    explicit CodeNames(const Images& images);

    /// It lasts until the next call, and its texts as long as the images.
    const Code& of(std::uint64_t address) {
        Recent& recent = recent_[address / 2 % recent_.size()];
        if (recent.address != address) recent = {address, look_up(address)};
        return recent.code;
    }

    /// What stands for the code of a core that is asleep.
    static Code sleep();

private:
    struct Recent {
        std::uint64_t address = UINT64_MAX;
        Code code;
    };

    Code look_up(std::uint64_t address) const;

    const Images& images_;
    std::vector<std::uint64_t> binary_ids_;
    std::array<Recent, 2048> recent_;
};

}  // namespace braid::capture
