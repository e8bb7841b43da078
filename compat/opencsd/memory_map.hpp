#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include <functional>
#include <memory>
#include <vector>

#include "base/bytes.hpp"

namespace braid::opencsd {

/// A tree's memory accessors.
class MemoryMap {
public:
    struct Range {
        std::uint64_t first = 0;
        std::uint64_t last = 0;
        unsigned spaces = OCSD_MEM_SPACE_ANY;
        /// Fills the start of a buffer that does not reach beyond the range.
        std::function<std::size_t(std::uint64_t address, std::span<std::uint8_t> buffer, unsigned space,
                                  std::uint8_t source)>
            read;
        bool is_callback = false;
    };

    ocsd_err_t add(Range range);
    /// `owner` keeps the bytes alive, unless the client does.
    ocsd_err_t add_bytes(std::uint64_t address, unsigned spaces, Bytes bytes,
                         const std::shared_ptr<const void>& owner = {});
    /// A region of size 0 reaches to the end of the file.
    ocsd_err_t add_file(const char* path, unsigned spaces, std::span<const ocsd_file_mem_region_t> regions);
    ocsd_err_t remove(std::uint64_t address, unsigned spaces);

    /// Whether answers may depend on the elements that the client has seen.
    bool has_callbacks() const { return callback_count_ != 0; }

    std::size_t read(std::uint64_t address, std::span<std::uint8_t> buffer, unsigned space,
                     std::uint8_t source) const;

private:
    std::vector<Range> ranges_;
    std::size_t callback_count_ = 0;
};

}  // namespace braid::opencsd
