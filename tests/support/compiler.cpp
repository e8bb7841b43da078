#include "support/compiler.hpp"

#include <sstream>

#include "base/error.hpp"
#include "support/files.hpp"

namespace braid::test {

Outcome try_compile(const std::string& folder, const std::string& line) {
    Command command{"env", "-C", folder};
    std::istringstream words(line);
    for (std::string word; words >> word;) {
        command.push_back(word);
    }
    command.insert(command.begin() + 4, {"-Wall", "-Wextra", "-Werror", "-I.", "-I" + source_path("include"),
                                         "-I" + source_path("compat/lttng/include")});
    if (line.find(" -c ") == std::string::npos)
        command.insert(command.end(), {"-L" + build_path("lib"), "-Wl,-rpath," + build_path("lib")});
    return run(command);
}

void compile(const std::string& folder, const std::string& line) {
    const Outcome outcome = try_compile(folder, line);
    if (outcome.status != 0) throw Error(line + ": " + outcome.errors.substr(0, 4000));
}

bool has_program(const std::string& name) {
    return run({"sh", "-c", "command -v \"$0\"", name}).status == 0;
}

}  // namespace braid::test
