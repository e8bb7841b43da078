#include "base/read_whole.hpp"

#include <fstream>
#include <sstream>

namespace braid {

std::string read_whole(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return std::move(text).str();
}

}  // namespace braid
