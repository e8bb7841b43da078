#pragma once

#include <string>
#include <string_view>

namespace braid::test {

/// A new folder, removed with all it holds at the end of the scope.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::string& path() const { return path_; }
    std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

private:
    std::string path_;
};

std::string read_file(const std::string& path);

/// Creates missing parent folders.
void write_file(const std::string& path, std::string_view content);

std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);

/// A path under `BRAID_CORPUS`; empty when that is unset.
std::string corpus_path(std::string_view relative);

}  // namespace braid::test

#define SKIP_WITHOUT_CORPUS() \
    if (braid::test::corpus_path("").empty()) GTEST_SKIP() << "BRAID_CORPUS is not set"
