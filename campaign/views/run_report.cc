#include "campaign/views/run_report.h"

#include <fmt/format.h>

#include "campaign/calendar.h"
#include "campaign/views/json_parts.h"
#include "campaign/views/page.h"
#include "model/pages/wording.h"

namespace reprise::campaign {
namespace {

constexpr int kListedFunctions = 25;

std::string folder_of_finding(const RunReport& report, const std::string& target,
                              const std::string& id) {
  const auto found = report.folders.find({target, id});
  return found == report.folders.end() ? "" : found->second;
}

std::vector<std::string> issues_of(const RunReport& report, const DistinctFinding& distinct) {
  const auto found = report.issues.find(distinct.ticket_key(report.campaign));
  return found == report.issues.end() ? std::vector<std::string>() : found->second;
}

std::string page_of_target(const RunReport& report, const std::string& target) {
  const bool has_one = std::ranges::count(report.results, target, &TargetResult::target) != 0;
  return has_one ? "targets/" + target + "/report.html" : "";
}

std::string name_of_project(const Project& project) {
  return project.subject().name().empty() ? project.checkout().name() : project.subject().name();
}

std::string in_a_line(const google::protobuf::RepeatedPtrField<std::string>& phrases) {
  return fmt::format("{}", fmt::join(phrases, "; "));
}

Section findings_section(const RunReport& report) {
  Section section{"Findings", {}, {"Priority", "Status", "Finding", "CWE", "Folder", "Issue"}};
  for (const DistinctFinding& distinct : report.findings) {
    const TrackedFinding& finding = distinct.finding;
    const std::vector<std::string> issues = issues_of(report, distinct);
    section.rows.push_back({Cell::badge(finding.severity()), Cell::badge(finding.status()),
                            Cell(finding.summary(), page_of_target(report, finding.target())),
                            finding.cwe(),
                            folder_of_finding(report, finding.target(), finding.id()),
                            issues.empty() ? Cell("") : Cell("issue", issues[0])});
  }
  for (const auto& [target, sighting] : report.unexamined) {
    section.rows.push_back({"", Cell::badge("unexamined"), sighting.summary(), "",
                            folder_of_finding(report, target, sighting.id()), ""});
  }
  if (report.issues.empty()) {
    section.columns.pop_back();
    for (std::vector<Cell>& row : section.rows) row.pop_back();
  }
  if (!report.folders.empty())
    section.paragraphs.emplace_back("To run one again: reprise replay FOLDER");
  return section;
}

Section targets_section(const RunReport& report) {
  Section section{"Targets", {}, {"Target", "Time", "Runs", "Edges", "Corpus", "Lines", "Notes"}};
  for (const TargetResult& result : report.results) {
    section.rows.push_back(
        {Cell(result.target(), page_of_target(report, result.target())),
         Cell::figure(duration_text(result.seconds())), Cell::number(result.executions()),
         Cell::number(result.edges()), Cell::number(result.corpus_entries()),
         Cell::figure(percent_text(result.lines_covered(), result.lines_total())),
         result.not_tested().empty() ? in_a_line(result.notes())
                                     : "Not tested: " + result.not_tested()});
  }
  return section;
}

Section harnesses_section(const Project& project) {
  const proto::SourceAnalysis& analysis = project.analysis();
  Section section{"Harnesses for " + name_of_project(project),
                  {},
                  {"Harness", "Outcome", "Origin", "Function", "Notes"}};
  const std::string& commit = project.checkout().commit();
  if (project.has_analysis()) {
    const std::string& chosen = project.harnesses().sanitizers();
    section.paragraphs.push_back(fmt::format("{}Build: {}. Sandbox: {}. Sanitizers: {} ({}).",
                                             commit.empty() ? "" : "Commit " + commit + ". ",
                                             analysis.build_system(), analysis.sandbox(),
                                             chosen.empty() ? analysis.sanitizers() : chosen,
                                             analysis.sanitizers_reason()));
  }
  for (const auto* notes :
       {&project.checkout().notes(), &analysis.notes(), &project.harnesses().notes()}) {
    section.paragraphs.insert(section.paragraphs.end(), notes->begin(), notes->end());
  }
  const auto add = [&](const proto::Harness& harness, const char* outcome) {
    section.rows.push_back({harness.name(), Cell::badge(outcome), harness.origin(),
                            harness.function(), in_a_line(harness.notes())});
  };
  for (const proto::BuiltTarget& built : project.built().targets()) add(built.harness(), "built");
  for (const proto::Harness& harness : project.built().failed()) add(harness, "failed");
  for (const proto::Harness& harness : project.harnesses().dropped()) add(harness, "dropped");
  return section;
}

Section ranking_section(const Project& project) {
  Section section{"Functions of " + name_of_project(project) + ", best to fuzz first",
                  {},
                  {"Rank", "Function", "Score", "Defined at", "Reasons"}};
  for (const proto::RankedFunction& function : project.analysis().functions()) {
    if (section.rows.size() == kListedFunctions) {
      section.paragraphs.emplace_back("ranking.json has more.");
      break;
    }
    section.rows.push_back({Cell::number(section.rows.size() + 1), function.name(),
                            Cell::figure(fmt::format("{:.1f}", function.score())),
                            fmt::format("{}:{}", function.file(), function.line()),
                            in_a_line(function.reasons())});
  }
  return section;
}

Page run_page(const RunReport& report) {
  const Run& run = report.run;
  const bool is_unnamed =
      report.projects.size() == 1 && report.projects[0].subject().name().empty();
  const std::string name = is_unnamed ? name_of_project(report.projects[0]) : report.campaign;
  Page page{fmt::format("{}{}run {}", name, name.empty() ? "" : ": ", run.number)};
  const auto& problems = run.progress.problems();
  page.sections = {
      {"",
       {fmt::format("{}{}. {} fuzzed, from {}.", run.progress.incomplete() ? "Incomplete. " : "",
                    tally_text(tally_of(report)), counted(report.results.size(), "target"),
                    utc_time(run.started_ms / 1000))}},
      {"Problems", {problems.begin(), problems.end()}},
      findings_section(report),
      targets_section(report)};
  for (const Project& project : report.projects) {
    page.sections.push_back(harnesses_section(project));
    page.sections.push_back(ranking_section(project));
  }
  return page;
}

OrderedJson findings_json(const RunReport& report) {
  OrderedJson list = OrderedJson::array();
  for (const DistinctFinding& distinct : report.findings) {
    OrderedJson& json = list.emplace_back(json_object(distinct));
    json["folder"] = folder_of_finding(report, distinct.finding.target(), distinct.finding.id());
    json["issues"] = issues_of(report, distinct);
  }
  for (const auto& [target, sighting] : report.unexamined) {
    DistinctFinding distinct{{}, {target}};
    distinct.finding.set_id(sighting.id());
    distinct.finding.set_target(target);
    distinct.finding.set_summary(sighting.summary());
    distinct.finding.set_status("unexamined");
    OrderedJson& json = list.emplace_back(json_object(distinct));
    json["folder"] = folder_of_finding(report, target, sighting.id());
    json["issues"] = OrderedJson::array();
  }
  return list;
}

OrderedJson run_report_json(const RunReport& report) {
  Run run = report.run;
  *run.progress.mutable_tally() = tally_of(report);
  OrderedJson facts = json_object(run);
  OrderedJson json = {
      {"format", "reprise-campaign-report"},
      {"version", 1},
      {"campaign", report.campaign},
      {"complete", !run.progress.incomplete() && run.progress.untested_targets() == 0},
      {"counts", facts["counts"]},
      {"problems", facts["problems"]}};
  for (const char* key : {"state", "phase", "ended", "counts", "problems"}) facts.erase(key);
  json["run"] = facts;
  json["findings"] = findings_json(report);
  json["targets"] = OrderedJson::array();
  for (const TargetResult& result : report.results)
    json["targets"].emplace_back(json_object(result))["folder"] = "targets/" + result.target();
  json["repositories"] = OrderedJson::array();
  for (const Project& project : report.projects) {
    OrderedJson whole = json_object(project);
    OrderedJson& kept = json["repositories"].emplace_back();
    kept["name"] = name_of_project(project);
    kept["url"] = project.subject().repository().url();
    for (const char* key : {"checkout", "analysis", "harnesses", "built", "material"})
      kept[key] = whole.value(key, OrderedJson::object());
  }
  return json;
}

OrderedJson ranking_json(const RunReport& report) {
  OrderedJson functions = OrderedJson::array();
  for (const Project& project : report.projects) {
    for (const proto::RankedFunction& function : project.analysis().functions())
      functions.emplace_back(json_object(function))["repository"] = name_of_project(project);
  }
  return {{"format", "reprise-ranking"}, {"version", 1}, {"functions", functions}};
}

}  // namespace

Tally tally_of(const RunReport& report) {
  const size_t open = std::ranges::count_if(report.findings, &DistinctFinding::is_open);
  Tally tally;
  tally.set_open(open + report.unexamined.size());
  tally.set_new_(std::ranges::count_if(report.findings, &DistinctFinding::is_new));
  tally.set_fixed(report.findings.size() - open);
  tally.set_untested_targets(report.run.progress.untested_targets());
  return tally;
}

std::string tally_text(const Tally& tally) {
  std::string text = tally.open() == 0 ? "No open findings" : counted(tally.open(), "open finding");
  if (tally.new_() > 0) text += fmt::format(" ({} new)", tally.new_());
  if (tally.fixed() > 0) text += fmt::format(", {} fixed", tally.fixed());
  if (tally.untested_targets() == 0) return text;
  const std::string untested = counted(tally.untested_targets(), "target") + " not tested";
  return tally.open() == 0 ? untested + "; nothing was found" : text + "; " + untested;
}

void write_run_report(const RunReport& report, const fs::path& folder) {
  const Page page = run_page(report);
  write_file(folder / "report.html", bytes_of(page_html(page)));
  write_file(folder / "report.md", bytes_of(page_markdown(page)));
  write_file(folder / "report.json", bytes_of(json_text(run_report_json(report))));
  if (!report.projects.empty())
    write_file(folder / "ranking.json", bytes_of(json_text(ranking_json(report))));
}

}  // namespace reprise::campaign
