#include "report/markup.h"

#include "base/error.h"
#include "base/log.h"

namespace reprise {

Markup::Markup(std::string_view text) {
  for (const char c : printable(text)) {
    switch (c) {
      case '&':
        source_ += "&amp;";
        break;
      case '<':
        source_ += "&lt;";
        break;
      case '>':
        source_ += "&gt;";
        break;
      case '"':
        source_ += "&quot;";
        break;
      case '\'':
        source_ += "&#39;";
        break;
      default:
        source_ += c;
    }
  }
}

Markup::Markup(Pattern pattern, std::initializer_list<Markup> values) {
  std::string_view rest = pattern.text;
  for (const Markup& value : values) {
    const size_t gap = rest.find("{}");
    REPRISE_ASSERT(gap != std::string_view::npos);
    source_.append(rest.substr(0, gap)).append(value.source_);
    rest.remove_prefix(gap + 2);
  }
  REPRISE_ASSERT(rest.find("{}") == std::string_view::npos);
  source_ += rest;
}

}  // namespace reprise
