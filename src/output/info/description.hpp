#pragma once

#include "formats/source.hpp"
#include "timeline/alignment.hpp"
#include "timeline/summary.hpp"

namespace braid::output {

struct DescribedSource {
    formats::SourceInfo info;
    timeline::Alignment alignment;
    timeline::Summary summary;
};

/// The two forms of `braid info`.
std::string describe_as_text(const std::vector<DescribedSource>& sources, const timeline::Catalog& catalog);
std::string describe_as_json(const std::vector<DescribedSource>& sources, const timeline::Catalog& catalog,
                             bool damaged);

}  // namespace braid::output
