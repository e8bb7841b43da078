#include "record/append_file.hpp"

#include <fcntl.h>

#include "base/descriptor.hpp"
#include "recording/system.hpp"

namespace braid::record {

void append_private_file(const std::string& path, std::string_view content) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (file)
        recording::write_whole(file.get(), lseek(file.get(), 0, SEEK_END), content.data(), content.size());
}

}  // namespace braid::record
