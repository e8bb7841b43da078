#pragma once

#include <functional>

#include "answers.hpp"
#include "support/recording.hpp"

namespace braid::test::model {

/// One history, and its files.
class Round {
public:
    Round(std::uint64_t seed, const std::string& path);

    /// The output of `braid ARGUMENTS TRACE...`. Throws Error if it fails.
    std::string braid(const Command& arguments) const;
    void expect(const std::string& what, const Facts& expected, const Facts& found);

    History history;
    std::string folder;
    Command traces;
    std::string differences;
};

/// Checks `count` histories, and shows the smallest that fail. The seeds follow from the one in `RC_PARAMS`,
/// and are new without it. `BRAID_MODEL_SEED` chooses one history and keeps its files, with history.txt;
/// `BRAID_MODEL_ROUNDS` sets the count.
void for_each_history(int count, const std::function<void(Round&)>& check);

}  // namespace braid::test::model
