#pragma once

#include <string>

namespace braid::record {

/// Adds to a recording's account the files that are not the drain's.
void list_other_files(const std::string& folder);

/// Ends the account of a recording that no drain will finish, with its files as they are.
void close_account(const std::string& folder);

}  // namespace braid::record
