#include "campaign/views/page.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "model/pages/markup.h"
#include "model/pages/wording.h"

namespace reprise::campaign {
namespace {

constexpr char kPageStyle[] = R"(
:root { color-scheme: light dark; --line: #8884; --dim: #7a808a; --accent: #2f6fdb }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin-bottom: .4rem }
h2 { font-size: 1.1rem; margin: 2rem 0 .4rem }
p { margin: .3rem 0; white-space: pre-wrap; overflow-wrap: anywhere }
a { color: var(--accent); text-decoration: none }
div { overflow-x: auto }
table { border-collapse: collapse; width: 100% }
th { color: var(--dim); font-size: .8rem; font-weight: 600; text-align: left; white-space: nowrap }
th, td { border-bottom: 1px solid var(--line); padding: .3rem .6rem; vertical-align: top }
.figure { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.bad b, .warn b, .good b, .plain b { border-radius: .7rem; padding: .1rem .55rem; font-size: .85rem }
.bad b { background: #e5484d38 } .warn b { background: #f5a62340 }
.good b { background: #30a46c38 } .plain b { background: #8883 }
svg { vertical-align: middle; fill: none; stroke: var(--accent); stroke-width: 1.5 }
circle { fill: var(--accent) }
)";

bool is_empty_section(const Section& section) {
  return section.paragraphs.empty() && section.rows.empty();
}

bool is_figure_column(const Section& section, size_t column) {
  return std::ranges::any_of(section.rows,
                             [&](auto& row) { return row[column].style == "figure"; });
}

bool is_safe_link(const std::string& link) {
  return !link.empty() && (link.starts_with("https://") || link.starts_with("http://") ||
                           link.find(':') == std::string::npos);
}

std::string markdown_link(std::string_view address) {
  std::string safe;
  for (const char c : printable(address)) {
    safe += contains("<>()| \n\\", {&c, 1}) ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

std::string markdown_text(const std::string& text) {
  constexpr std::string_view kSpecial = "\\`*[]<>|~#&!";
  const std::string line = one_line(text);
  const auto is_word = [&](size_t i) {
    return i < line.size() && std::isalnum(static_cast<unsigned char>(line[i])) != 0;
  };
  std::string safe;
  for (size_t i = 0; i < line.size(); ++i) {
    const bool emphasises = line[i] == '_' && !(is_word(i - 1) && is_word(i + 1));
    if (emphasises || kSpecial.find(line[i]) != std::string_view::npos) safe += '\\';
    safe += line[i];
  }
  return safe;
}

Markup trend_svg(const std::vector<double>& values) {
  constexpr double kWidth = 120;
  constexpr double kHeight = 18;
  const auto [low, high] = std::ranges::minmax(values);
  std::string points;
  double y = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double x = values.size() == 1 ? kWidth : kWidth * i / (values.size() - 1);
    y = kHeight * (high == low ? 0.5 : (high - values[i]) / (high - low));
    points += fmt::format("{:.1f},{:.1f} ", x, y);
  }
  return markup(
      R"(<svg width="126" height="24" viewBox="-3 -3 126 24" role="img"><title>{}</title>)"
      R"(<polyline points="{}"/><circle cx="120" cy="{}" r="2"/></svg>)",
      fmt::format("{:.0f} to {:.0f}", values.front(), values.back()), points,
      fmt::format("{:.1f}", y));
}

Markup cell_html(const Cell& cell) {
  Markup inner = cell.trend.empty() ? cell.text : trend_svg(cell.trend);
  if (is_safe_link(cell.link)) inner = markup(R"(<a href="{}">{}</a>)", cell.link, inner);
  if (!cell.style.empty() && cell.style != "figure") inner = markup("<b>{}</b>", inner);
  return markup(R"(<td class="{}">{}</td>)", cell.style, inner);
}

Markup table_html(const Section& section) {
  Markup cells;
  for (size_t i = 0; i < section.columns.size(); ++i) {
    cells += markup(R"(<th class="{}">{}</th>)", is_figure_column(section, i) ? "figure" : "",
                    section.columns[i]);
  }
  for (const std::vector<Cell>& row : section.rows) {
    cells += markup("</tr>\n<tr>");
    for (const Cell& cell : row) cells += cell_html(cell);
  }
  return markup("<div><table>\n<tr>{}</tr>\n</table></div>\n", cells);
}

std::string table_markdown(const Section& section) {
  std::string text = "|";
  for (const std::string& column : section.columns) text += " " + column + " |";
  text += "\n|";
  for (size_t i = 0; i < section.columns.size(); ++i)
    text += is_figure_column(section, i) ? "--:|" : "---|";
  for (const std::vector<Cell>& row : section.rows) {
    text += "\n|";
    for (const Cell& cell : row) {
      const std::string words = markdown_text(cell.text);
      text += is_safe_link(cell.link) ? fmt::format(" [{}]({}) |", words, markdown_link(cell.link))
                                      : " " + words + " |";
    }
  }
  return text + "\n\n";
}

std::string table_text(const Section& section) {
  std::vector<std::string> lines(section.rows.size() + 1);
  for (size_t column = 0; column < section.columns.size(); ++column) {
    std::vector<std::string> cells = {section.columns[column]};
    for (const std::vector<Cell>& row : section.rows) cells.push_back(one_line(row[column].text));
    if (std::all_of(cells.begin() + 1, cells.end(), [](auto& cell) { return cell.empty(); }))
      continue;
    const size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    const bool to_right = is_figure_column(section, column);
    for (size_t i = 0; i < lines.size(); ++i) {
      lines[i] += to_right ? fmt::format("  {:>{}}", cells[i], width)
                           : fmt::format("  {:<{}}", cells[i], width);
    }
  }
  std::string text;
  for (const std::string& line : lines)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  return text;
}

}  // namespace

Cell Cell::number(uint64_t value) { return figure(with_commas(value)); }

Cell Cell::figure(std::string words) {
  Cell cell(std::move(words));
  cell.style = "figure";
  return cell;
}

Cell Cell::badge(std::string word) {
  Cell cell(std::move(word));
  cell.style = "plain";
  if (is_any_of(cell.text, {"P0", "new", "regressed", "failed", "untested"})) cell.style = "bad";
  if (is_any_of(cell.text, {"P1", "open", "unverified", "paused"})) cell.style = "warn";
  if (is_any_of(cell.text, {"fixed", "finished"})) cell.style = "good";
  return cell;
}

Cell Cell::chart(std::vector<double> values) {
  Cell cell("");
  cell.trend = std::move(values);
  return cell;
}

std::string page_html(const Page& page) {
  Markup head = markup("<style>{}</style>", markup(kPageStyle));
  if (page.refreshes) head += markup(R"(<meta http-equiv="refresh" content="30">)");
  Markup body = markup("<h1>{}</h1>\n", page.title);
  for (const Section& section : page.sections) {
    if (is_empty_section(section)) continue;
    if (!section.heading.empty()) body += markup("<h2>{}</h2>\n", section.heading);
    for (const std::string& text : section.paragraphs) body += markup("<p>{}</p>\n", text);
    if (!section.rows.empty()) body += table_html(section);
  }
  return html_document(page.title, head, body);
}

std::string page_markdown(const Page& page) {
  std::string text = "# " + markdown_text(page.title) + "\n\n";
  for (const Section& section : page.sections) {
    if (is_empty_section(section)) continue;
    if (!section.heading.empty()) text += "## " + markdown_text(section.heading) + "\n\n";
    for (const std::string& paragraph : section.paragraphs)
      text += markdown_text(paragraph) + "\n\n";
    if (!section.rows.empty()) text += table_markdown(section);
  }
  return text;
}

std::string page_text(const Page& page) {
  std::string text = printable(page.title) + "\n";
  for (const Section& section : page.sections) {
    if (is_empty_section(section)) continue;
    if (!section.heading.empty()) text += "\n" + printable(section.heading) + "\n";
    for (const std::string& paragraph : section.paragraphs)
      text += "  " + printable(paragraph) + "\n";
    if (!section.rows.empty()) text += table_text(section);
  }
  return text;
}

std::string percent_text(uint64_t part, uint64_t total) {
  return total == 0 ? "" : fmt::format("{:.1f}%", 100.0 * part / total);
}

}  // namespace reprise::campaign
