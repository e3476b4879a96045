#include "model/shell_words.h"

#include <cctype>
#include <cstdint>
#include <utility>

namespace reprise {

Words split_shell_words(std::string_view text, Quoting quoting) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && std::isspace(static_cast<uint8_t>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool has_escapes = quote != '\'' || quoting == Quoting::response_file;
    if (c == '\\' && has_escapes && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

Words script_interpreter(std::string_view contents) {
  if (!contents.starts_with("#!")) return {};
  return split_shell_words(contents.substr(0, contents.find('\n')).substr(2));
}

}  // namespace reprise
