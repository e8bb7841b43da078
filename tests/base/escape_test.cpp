#include "base/escape.hpp"

#include <gtest/gtest.h>

namespace braid {

TEST(Escape, ControlCharactersCannotReachATerminal) {
    EXPECT_EQ(terminal_text("a\x1b[2J\n\x7f"), "a\\x1b[2J\\n\\x7f");
    EXPECT_EQ(terminal_text("\xc2\x9b|\x9b"), "\\u009b|\\x9b");
    EXPECT_EQ(terminal_text("‧\xe2\x80\xa8\xe2\x80\xae\xe2\x80\xac…\xe2\x81\xa6\xe2\x81\xa9"),
              "‧\\u2028\\u202e\\u202c…\\u2066\\u2069");
    EXPECT_EQ(terminal_text("thé \"茶\" 🍵"), "thé \"茶\" 🍵");
}

TEST(Escape, JsonIsValidWhateverTheBytes) {
    EXPECT_EQ(json_string("\"\\\x01\t"), R"("\"\\\u0001\t")");
    EXPECT_EQ(json_string("\xed\xa0\x80"), R"("\ufffd\ufffd\ufffd")");
    EXPECT_EQ(json_string("é\xe8\x8c"), R"("é\ufffd\ufffd")");
}

}  // namespace braid
