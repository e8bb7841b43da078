#pragma once

#include <string>
#include <string_view>

namespace braid {

/// Writes all of `data`, or throws an Error that mentions `name`.
void write_all(int descriptor, std::string_view data, const std::string& name);

/// Unbuffered, so hand it large pieces. A closed pipe ends the process quietly, through SIGPIPE.
void write_standard_output(std::string_view data);

}  // namespace braid
