#include "record/recover.hpp"

#include <memory>

#include "cli/commands.hpp"

namespace braid::cli {

Action define_recover(CLI::App& parser) {
    const auto folder = std::make_shared<std::string>();
    parser.add_option("DIR", *folder, "The folder that was being recorded to")->required();
    return [folder] {
        record::recover(*folder);
        return 0;
    };
}

}  // namespace braid::cli
