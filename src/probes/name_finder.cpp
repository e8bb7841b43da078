#include "probes/name_finder.hpp"

#include "base/mapping_watch.hpp"
#include "symbols/binaries.hpp"
#include "symbols/kept_names.hpp"

namespace braid::probes {
namespace {

class FileNames final : public record::NameFinder {
public:
    FileNames(int descriptor, const std::string& path, const std::string& root)
        : options_{.sysroot = root}, binary_(options_, path, ""), writer_(binary_) {
        binary_.use_file(watch_.checked([&] { return symbols::ElfFile(root + path, descriptor); }));
    }

    std::string describe(const std::vector<std::uint64_t>& file_offsets) override {
        return watch_.checked([&] { return writer_.describe(file_offsets); });
    }

    std::string describe_all_functions() override {
        return watch_.checked([&] { return writer_.describe_all_functions(); });
    }

private:
    /// A file that is cut short must not end the recording.
    MappingWatch watch_;
    symbols::SearchOptions options_;
    symbols::Binary binary_;
    symbols::KeptNamesWriter writer_;
};

}  // namespace

std::unique_ptr<record::NameFinder> make_name_finder(int descriptor, const std::string& path,
                                                     const std::string& root) {
    return std::make_unique<FileNames>(descriptor, path, root);
}

}  // namespace braid::probes
