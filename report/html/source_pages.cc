#include <fmt/core.h>

#include "report/html/parts.h"

namespace reprise {
namespace {

/// Past this many in all, a browser is slow to open the report.
constexpr size_t kMostShownSourceLines = 60'000;

Markup functions_table(const FileCoverage& file, const CodeCoverage& coverage) {
  Markup rows;
  for (const FunctionCoverage& function : file.functions) {
    const auto first_line = file.line_counts.lower_bound(function.line);
    const Markup name = markup("<code>{}</code>", function.name);
    rows += markup("<tr><td class=wide>{}<td>{}{}{}\n",
                   first_line == file.line_counts.end()
                       ? name
                       : source_link(coverage, file.path, first_line->first, name),
                   file.exact            ? with_commas(function.calls)
                   : function.calls != 0 ? "some"
                                         : "none",
                   share_cell(function.lines), share_cell(function.branches));
  }
  return markup("<table><tr><th>Function<th>Calls<th>Lines<th>Branches\n{}</table>", rows);
}

Markup annotated_rows(const FileCoverage& file, size_t number,
                      const std::vector<std::string>& text) {
  Markup rows;
  for (uint32_t line = 1; line <= text.size(); ++line) {
    const auto count = file.line_counts.find(line);
    if (count == file.line_counts.end()) {
      rows += markup("<tr><th>{}<th><th><td>{}</tr>", line, text[line - 1]);
      continue;
    }
    const Covered ways = file.branches_on(line);
    rows += markup("<tr id=file-{}-{} class={}><th>{}<th>{}<th>{}<td>{}</tr>", number, line,
                   count->second == 0          ? "missed"
                   : ways.covered < ways.total ? "partial"
                                               : "ran",
                   line,
                   file.exact           ? with_commas(count->second)
                   : count->second != 0 ? "ran"
                                        : "never",
                   ways.total != 0 ? fmt::format("{}/{}", ways.covered, ways.total) : "",
                   text[line - 1]);
  }
  return markup(
      R"(<p>The margin has the line, how often it ran, and the ways taken of its branches.</p>
<table class=listing>{}</table>)",
      rows);
}

/// Links to its lines must still lead to the page.
Markup in_place_of_source(const FileCoverage& file, size_t number, const char* why) {
  Markup anchors;
  for (const auto& [line, count] : file.line_counts)
    anchors += markup("<a id=file-{}-{}></a>", number, line);
  return markup("<p>{}{}</p>", anchors, why);
}

}  // namespace

Markup source_pages(const CodeCoverage& coverage) {
  Markup pages;
  size_t lines_left = kMostShownSourceLines;
  for (size_t number = 0; number < coverage.files.size(); ++number) {
    const FileCoverage& file = coverage.files[number];
    const std::vector<std::string> text = read_source(file.path);
    Markup source;
    if (text.empty()) {
      source =
          in_place_of_source(file, number, "The host that made this report did not have the file.");
    } else if (text.size() > lines_left) {
      source =
          in_place_of_source(file, number, "There is no room for it here; coverage.txt has it.");
    } else {
      source = annotated_rows(file, number, text);
      lines_left -= text.size();
    }
    pages += markup(
        R"(<main id=file-{} class=source><nav><a href="#overview">Overview</a> / coverage</nav>
<h1>{}</h1><p>Lines: {}. Branches: {}.</p>{}{}</main>
)",
        number, file.path, share_text(file.lines), share_text(file.branches),
        panel("Functions", functions_table(file, coverage)), panel("Source", source));
  }
  return pages;
}

}  // namespace reprise
