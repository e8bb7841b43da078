#include "recording/catalogue.hpp"

#include <fnmatch.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace braid::recording {

RC_GTEST_PROP(Glob, MatchesAsFnmatchDoes, ()) {
    const auto join = [](const std::vector<std::string>& pieces) {
        std::string text;
        for (const std::string& piece :
             *rc::gen::resize(6, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)))) {
            text += piece;
        }
        return text;
    };
    const std::string glob = join({"a", "b", ":", "*", "*", "?", "[a-b]", "[!a]"});
    const std::string name = join({"a", "b", "c", ":"});
    RC_ASSERT(glob_matches(glob.data(), glob.size(), name.c_str()) ==
              (fnmatch(glob.c_str(), name.c_str(), 0) == 0));
}

TEST(Glob, ASpanGoesByTheNamesOfItsEnds) {
    const auto selects = [](std::string_view glob, Role role) {
        return glob_selects(glob.data(), glob.size(), role, "span:sell");
    };
    EXPECT_TRUE(selects("span:sell", Role::span));
    EXPECT_TRUE(selects("span:sell:begin", Role::span));
    EXPECT_TRUE(selects("span:sell:*", Role::end));
    EXPECT_FALSE(selects("span:sell:begin", Role::end));
    EXPECT_FALSE(selects("span:sell:begin", Role::event));
}

}  // namespace braid::recording
