#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/mapped_file.hpp"

namespace braid::test {

TemporaryFolder::TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "braid-test-XXXXXX") {
    if (!mkdtemp(path_.data())) throw_errno("cannot create " + path_);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::string& path) {
    return std::string(MappedFile(path).text());
}

void write_file(const std::string& path, std::string_view content) {
    std::filesystem::create_directories(std::filesystem::path(path).parent_path());
    if (!(std::ofstream(path, std::ios::binary) << content << std::flush))
        throw_errno("cannot write " + path);
}

std::string source_path(std::string_view relative) {
    return BRAID_SOURCE_FOLDER "/" + std::string(relative);
}

std::string build_path(std::string_view relative) {
    return BRAID_BUILD_FOLDER "/" + std::string(relative);
}

std::string corpus_path(std::string_view relative) {
    const char* corpus = std::getenv("BRAID_CORPUS");
    return corpus && *corpus ? corpus + ("/" + std::string(relative)) : "";
}

}  // namespace braid::test
