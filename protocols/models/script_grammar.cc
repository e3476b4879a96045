#include "protocols/models/script_grammar.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace reprise {
namespace {

bool read_script_integer(std::string_view text, int64_t& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

Script parse_script(std::string_view text) {
  Script script;
  while (!text.empty()) {
    ScriptLine line;
    for (std::string_view rest = take_until(text, "\n"); !rest.empty();) {
      const std::string_view word = take_until(rest, " ");
      if (!word.empty()) line.words.emplace_back(word);
    }
    if (line.words.empty() || line.words[0].starts_with('#')) continue;
    line.overlaps = line.words.size() > 1 && line.words.back() == "&";
    if (line.overlaps) line.words.pop_back();
    script.push_back(std::move(line));
  }
  return script;
}

std::string write_script(const Script& script) {
  std::string text;
  for (const ScriptLine& line : script) {
    for (const std::string& word : line.words) text.append(word).append(" ");
    text.pop_back();
    text += line.overlaps ? " &\n" : "\n";
  }
  return text;
}

ScriptGrammar::ScriptGrammar(std::string_view text) {
  for (ScriptLine& line : parse_script(text)) {
    const std::vector<std::string>& words = line.words;
    if (!words[0].starts_with('<')) {
      patterns_.push_back(std::move(line));
      continue;
    }
    const bool is_open = words.back() == "...";
    if (words.size() < (is_open ? 4 : 3) || words[1] != "=") {
      throw UsageError("the harness's grammar gives no words for " + words[0]);
    }
    Choice& choice = choices_[words[0]];
    choice.words.insert(choice.words.end(), words.begin() + 2, words.end() - (is_open ? 1 : 0));
    choice.is_open |= is_open;
  }
  if (patterns_.empty()) throw UsageError("the harness's grammar has no operation");
  for (const ScriptLine& pattern : patterns_) {
    for (const std::string& word : pattern.words) {
      if (word.starts_with('<') && !choices_.contains(word)) add_range(word);
    }
  }
}

void ScriptGrammar::add_range(const std::string& placeholder) {
  std::string_view rest = std::string_view(placeholder).substr(1);
  Choice range;
  if (!read_script_integer(take_until(rest, ".."), range.low) ||
      !read_script_integer(take_until(rest, ">"), range.high) || range.low > range.high) {
    throw UsageError("the harness's grammar uses " + placeholder +
                     ", which is neither a choice of its own nor a range such as <0..9>");
  }
  choices_[placeholder] = range;
}

const ScriptGrammar::Choice* ScriptGrammar::choice(const std::string& pattern_word) const {
  const auto found = choices_.find(pattern_word);
  return found == choices_.end() ? nullptr : &found->second;
}

bool ScriptGrammar::allows(const std::string& pattern_word, const std::string& word) const {
  const Choice* wanted = choice(pattern_word);
  if (wanted == nullptr) return word == pattern_word;
  if (!wanted->words.empty()) return wanted->is_open || std::ranges::count(wanted->words, word) > 0;
  int64_t value = 0;
  return read_script_integer(word, value) && value >= wanted->low && value <= wanted->high;
}

const ScriptLine* ScriptGrammar::pattern_of(const ScriptLine& line) const {
  const auto fits = [&](const std::string& wanted, const std::string& word) {
    return allows(wanted, word);
  };
  for (const ScriptLine& pattern : patterns_) {
    if (std::ranges::equal(pattern.words, line.words, fits)) return &pattern;
  }
  return nullptr;
}

}  // namespace reprise
