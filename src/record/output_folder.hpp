#pragma once

#include <string>

namespace braid::record {

/// The folder that a recording goes to. Unless it is kept, it is left as it was found.
class OutputFolder {
public:
    /// Throws Error rather than touch anything that is there, except a recording that may be replaced.
    OutputFolder(std::string path, bool replace);
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;
    ~OutputFolder();

    void keep() { kept_ = true; }

private:
    void clear() const;

    std::string path_;
    bool created_ = false;
    bool kept_ = false;
};

}  // namespace braid::record
