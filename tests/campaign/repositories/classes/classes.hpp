// C++ interfaces. Each throws on most input, and has a shallow bug behind a '['.
#include <istream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace outer::inner {

// Reads past the end of a block, in the function that uses it.
#define BUG(index) static_cast<volatile char*>(new char[4])[4 + ((index) & 1)]

inline int from_string(const std::string& text) {
  if (text.empty() || text[0] != '[') throw std::invalid_argument("no bracket");
  return BUG(text[0]);
}

inline int from_stream(std::istream& stream) {
  const int first = stream.get();
  if (first != '[') throw first;
  return BUG('[');
}

enum class Style { plain = 2, fancy = 9 };

class Lexer {
 public:
  explicit Lexer(Style style) : style_(style) {}

  int feed(std::string_view text, int line = 1) {
    if (text.empty() || text[0] != '[') throw std::runtime_error("no bracket");
    return style_ == Style::fancy ? BUG(text[0]) : line;
  }

 private:
  int hidden(std::string_view text) { return text.empty() ? 0 : text[0]; }

  Style style_;
};

class Document {
 public:
  Document(const char* text, size_t size) : text_(text), size_(size) {}

  int parse() {
    for (size_t i = 0; i < size_; ++i) {
      if (text_[i] == '[') return BUG(text_[i]);
    }
    return 0;
  }

 private:
  const char* text_;
  size_t size_;
};

}  // namespace outer::inner
