#include "report/html/parts.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/renderers.h"

namespace reprise {

Markup panel(std::string_view title, const Markup& contents) {
  if (contents.empty()) return {};
  return markup("<section><h2>{}</h2><div class=scroll>{}</div></section>\n", title, contents);
}

Markup facts_table(const Facts& facts) {
  Markup rows;
  for (const auto& [name, value] : facts) rows += markup("<tr><th>{}<td>{}\n", name, value);
  return markup("<table class=facts>{}</table>", rows);
}

Markup badge(std::string_view text) {
  return markup(R"(<span class=badge data-is="{}">{}</span>)", text, text);
}

Markup share_cell(const Covered& share) {
  if (share.total == 0) return markup("<td class=faint>none");
  return markup(
      R"(<td class=share><span class=bar><i style="width:{}%"></i></span> {} <small>{}/{}</small>)",
      100 * share.covered / share.total, percent_text(share), with_commas(share.covered),
      with_commas(share.total));
}

std::string finding_anchor(const ReportedFinding& finding) { return "finding-" + finding.id; }

Markup source_link(const CodeCoverage& coverage, const std::string& file, uint32_t line,
                   const Markup& text) {
  const auto found = std::ranges::find(coverage.files, file, &FileCoverage::path);
  if (found == coverage.files.end()) return text;
  const size_t number = found - coverage.files.begin();
  if (line == 0) return markup(R"(<a href="#file-{}">{}</a>)", number, text);
  if (!found->line_counts.contains(line)) return text;
  return markup(R"(<a href="#file-{}-{}">{}</a>)", number, line, text);
}

std::string html_report(const Report& report) {
  Markup pages = overview_page(report);
  for (const ReportedFinding& finding : report.findings) pages += finding_page(finding, report);
  pages += source_pages(report.coverage);
  const Markup body = markup(R"(<header><div><a href="#overview"><b>Reprise</b> fuzzing report</a>
<span><span id=target>{}</span> <span class=badge id=label title="{}">{}</span></span>
<time>{}</time></div></header>
{})",
                             report.target.name, label_sentence(report.target),
                             label_word(report.target), date_of(report.run.started), pages);
  return html_document(report.target.name + ": fuzzing report",
                       markup("<style>{}</style>", style_sheet()), body);
}

}  // namespace reprise
