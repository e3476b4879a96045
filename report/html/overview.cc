#include <fmt/core.h>

#include <algorithm>

#include "report/html/parts.h"

namespace reprise {
namespace {

Markup figure_card(std::string_view title, const std::string& figure, const std::string& detail,
                   const char* mood = "") {
  return markup(R"(<div class="card {}"><span>{}</span><b>{}</b><small>{}</small></div>)", mood,
                title, figure, detail);
}

Markup coverage_card(const Report& report, std::string_view title, std::string_view measure,
                     const Covered& share) {
  const auto goal = std::ranges::find(report.goals, measure, &Goal::measure);
  const bool has_goal = goal != report.goals.end();
  if (share.total == 0 && !has_goal) return {};
  std::string detail =
      fmt::format("{} of {}", with_commas(share.covered), with_commas(share.total));
  if (measure != "blocks" && report.coverage.kind == "debug-info") detail += ", approximate";
  if (!has_goal) return figure_card(title, percent_text(share), detail);
  detail += fmt::format("; goal {:g}% {}", goal->wanted_percent, goal->met ? "met" : "missed");
  return figure_card(title, percent_text(share), detail, goal->met ? "good" : "bad");
}

Markup figure_cards(const Report& report) {
  const FindingCounts& counts = report.counts;
  const RunSummary& run = report.run;
  Markup cards = figure_card("Open findings", with_commas(counts.open),
                             fmt::format("{} new, {} fixed", counts.fresh, counts.fixed),
                             counts.open > 0 || !run.not_tested.empty() ? "bad" : "good");
  cards +=
      figure_card("Executions", with_commas(run.executions), "in " + duration_text(run.seconds));
  cards += coverage_card(report, "Lines", "lines", report.coverage.lines);
  cards += coverage_card(report, "Branches", "branches", report.coverage.branches);
  cards += coverage_card(report, "Blocks", "blocks", report.coverage.blocks);
  cards += figure_card("Corpus", with_commas(run.corpus_entries),
                       with_commas(run.new_corpus_entries) + " new");
  return markup("<div class=cards>{}</div>\n", cards);
}

Markup findings_table(const Report& report) {
  Markup rows;
  for (const ReportedFinding& finding : report.findings) {
    const ReplayRate& replay = finding.replay;
    const bool shows_replays = replay.runs != 0 && finding.status != FindingStatus::fixed;
    rows += markup(
        R"(<tr class="{}"><td>{}<td class=wide><a href="#{}">{}</a>{}<td>{}<td>{}<td>{}<td class="{}">{}
)",
        finding.is_open() ? "" : "closed", badge(finding.classification.severity),
        finding_anchor(finding), finding.summary,
        finding.needs.schedule ? markup(" {}", badge("race")) : Markup(),
        badge(status_name(finding.status)), finding.classification.cwe,
        shows_replays ? fmt::format("{}/{}", replay.reproduced, replay.runs) : "",
        finding.overdue ? "late" : "faint", deadline_text(finding));
  }
  if (rows.empty()) return {};
  return markup(
      "<table "
      "id=findings><tr><th>Priority<th>Finding<th>Status<th>CWE<th>Replays<th>Deadline\n{}</table>",
      rows);
}

Markup progress_charts(const Report& report) {
  if (report.progress.size() < 2) return {};
  std::vector<std::pair<double, double>> edges;
  std::vector<std::pair<double, double>> speed;
  for (const ProgressPoint& point : report.progress) {
    edges.emplace_back(point.seconds, point.edges);
    if (point.executions != 0) speed.emplace_back(point.seconds, point.executions_per_second);
  }
  const char* covered =
      report.coverage.programs.empty() ? "Edges covered" : "Edges and blocks covered";
  return markup("<div class=pair>{}{}</div>\n", panel(covered, time_chart(edges, covered)),
                panel("Executions per second", time_chart(speed, "Executions per second")));
}

/// The folder that all the files are in, with its slash.
std::string common_folder(const std::vector<FileCoverage>& files) {
  const std::string& first = files.front().path;
  const std::string shared(first.begin(), std::ranges::mismatch(first, files.back().path).in1);
  return shared.substr(0, shared.rfind('/') + 1);
}

Markup coverage_tables(const CodeCoverage& coverage) {
  Markup tables = markup("<p id=coverage-kind>{}</p>", coverage_sentence(coverage));
  Markup rows;
  const size_t folder_size = coverage.files.empty() ? 0 : common_folder(coverage.files).size();
  const bool is_mixed = std::ranges::any_of(coverage.files, &FileCoverage::exact);
  for (const FileCoverage& file : coverage.files) {
    Covered functions;
    for (const FunctionCoverage& function : file.functions) functions.count(function.calls != 0);
    rows += markup("<tr><td class=wide>{}{}{}{}{}\n",
                   source_link(coverage, file.path, 0, file.path.substr(folder_size)),
                   file.exact || !is_mixed ? Markup() : markup(" <small>approximate</small>"),
                   share_cell(file.lines), share_cell(file.branches), share_cell(functions));
  }
  if (!rows.empty())
    tables += markup("<table><tr><th>File<th>Lines<th>Branches<th>Functions\n{}</table>", rows);
  rows = {};
  for (const ProgramCoverage& program : coverage.programs) {
    rows += markup("<tr><td class=wide>{}{}\n", program.path, share_cell(program.blocks));
  }
  if (!rows.empty()) tables += markup("<table><tr><th>Program<th>Basic blocks\n{}</table>", rows);
  return tables;
}

Markup stuck_table(const CodeCoverage& coverage) {
  Markup rows;
  for (const StuckPlace& place : coverage.stuck) {
    const Frame frame{place.function, place.file, place.line};
    rows += markup("<tr><td>{}<td>{} <small>{}</small><td class=wide><code>{}</code>\n",
                   place.lines_behind,
                   source_link(coverage, place.file, place.line, short_location(frame)),
                   place.function, place.source_line);
  }
  if (rows.empty()) return {};
  return markup(R"(<p>The corpus reaches these lines, but never goes on to the code behind them.
A seed or a dictionary token may get it there.</p>
<table><tr><th>Lines behind<th>Place<th>Source
{}</table>)",
                rows);
}

Markup slow_table(const CorpusTiming& timing) {
  Markup rows;
  for (const SlowInput& input : timing.slowest) {
    rows += markup("<tr><td>{}<td class=wide><code>{}</code>\n", virtual_time_text(input.busy_ns),
                   input.name);
  }
  if (rows.empty()) return {};
  return markup(R"(<p>The median entry computes for {} of virtual time. Ten times that makes a
suspected hang, but all of these end: {}.</p><table><tr><th>Time<th>The slowest
{}</table>)",
                virtual_time_text(timing.median_busy_ns),
                counted(timing.slow_count, "entry", "entries"), rows);
}

Markup history_table(const Report& report) {
  if (report.earlier_runs.empty()) return {};
  Markup rows = markup("<tr>");
  for (const std::string& title : history_titles()) rows += markup("<th>{}", title);
  for (const std::vector<std::string>& row : history_rows(report)) {
    rows += markup("\n<tr>");
    for (const std::string& cell : row) rows += markup("<td>{}", cell);
  }
  return markup("<table>{}</table>", rows);
}

Markup properties_table(const Report& report) {
  if (report.properties.empty()) return {};
  Markup rows;
  for (const auto& [kind, name, met] : report.properties)
    rows +=
        markup("\n<tr><td>{}<td>{}<td>{}", met ? Markup("met") : badge("never met"), kind, name);
  return markup("<table><tr><th>Status<th>Kind<th>Property{}</table>", rows);
}

}  // namespace

Markup overview_page(const Report& report) {
  Markup page = markup("<h1>{}</h1>\n", outcome_sentence(report));
  for (const std::string& note : report.notes) page += markup("<p class=note>{}</p>\n", note);
  page += figure_cards(report);
  page += panel("Findings", findings_table(report));
  page += panel("Properties", properties_table(report));
  page += progress_charts(report);
  page += panel("Coverage", coverage_tables(report.coverage));
  page += panel("Where the fuzzer is stuck", stuck_table(report.coverage));
  page += panel("Slow inputs", slow_table(report.timing));
  page += panel("Runs so far", history_table(report));
  page += panel("Evidence", facts_table(run_evidence(report)));
  return markup("<main id=overview>{}</main>\n", page);
}

}  // namespace reprise
