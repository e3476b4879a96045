#include "model/pages/markup.h"

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace reprise {

Markup::Markup(std::string_view text) : source_(printable(text)) {
  constexpr std::pair<const char*, const char*> kEntities[] = {
      {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}};
  for (const auto& [character, entity] : kEntities) {
    if (contains(source_, character)) source_ = replaced(source_, character, entity);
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

std::string html_document(const Markup& title, const Markup& head, const Markup& body) {
  return markup(R"(<!DOCTYPE html>
<html lang=en>
<meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<meta name=viewport content="width=device-width, initial-scale=1">
<title>{}</title>
{}
{}</html>
)",
                title, head, body)
      .source();
}

}  // namespace reprise
