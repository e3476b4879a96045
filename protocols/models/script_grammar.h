#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace reprise {

/// One line of a script. Its words are kept as written, escapes and all.
struct ScriptLine {
  std::vector<std::string> words;
  bool overlaps = false;  ///< It ends with "&".
};

using Script = std::vector<ScriptLine>;

/// Leaves out comments and empty lines.
Script parse_script(std::string_view text);
std::string write_script(const Script& script);

/// The lines that a harness understands, as it prints them for the input "help" (docs/scripts.md).
class ScriptGrammar {
 public:
  /// What may stand for a <placeholder>: one of `words`, or else a number in the range.
  struct Choice {
    std::vector<std::string> words;
    bool is_open = false;  ///< The words are only examples.
    int64_t low = 0;
    int64_t high = 0;
  };

  /// Throws UsageError.
  explicit ScriptGrammar(std::string_view text);

  const Script& patterns() const { return patterns_; }
  /// Null for a fixed word.
  const Choice* choice(const std::string& pattern_word) const;
  /// Null if the line matches none.
  const ScriptLine* pattern_of(const ScriptLine& line) const;

 private:
  void add_range(const std::string& placeholder);
  bool allows(const std::string& pattern_word, const std::string& word) const;

  Script patterns_;
  std::map<std::string, Choice> choices_;
};

}  // namespace reprise
