#pragma once

#include <memory>

#include "record/kernel/name_finder.hpp"

namespace braid::probes {

/// See record::NameFinderMaker. It uses the debug files of this machine, and downloads none.
std::unique_ptr<record::NameFinder> make_name_finder(int descriptor, const std::string& path,
                                                     const std::string& root);

}  // namespace braid::probes
