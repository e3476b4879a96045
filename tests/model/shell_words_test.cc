#include "model/shell_words.h"

#include <gmock/gmock.h>

namespace reprise {
namespace {

using testing::ElementsAre;

TEST(ShellWordsTest, QuotesGroupAndABackslashEscapes) {
  EXPECT_THAT(split_shell_words(R"( cc  -DA="b \"c\"" d\ e 'f "g"' "")"),
              ElementsAre("cc", R"(-DA=b "c")", "d e", R"(f "g")", ""));
}

TEST(ShellWordsTest, OnlyAResponseFileEscapesBetweenSingleQuotes) {
  EXPECT_THAT(split_shell_words(R"('a\b')"), ElementsAre(R"(a\b)"));
  EXPECT_THAT(split_shell_words(R"('a\b')", Quoting::response_file), ElementsAre("ab"));
}

}  // namespace
}  // namespace reprise
