// The results agent: gathers what a target's slices left, prunes its corpus, and has `reprise
// analyze` confirm and minimise its findings and compare them with the last run's.

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "campaign/agents/engine_command.h"
#include "campaign/agents/joined_slices.h"
#include "campaign/agents/target_files.h"
#include "campaign/database/findings.h"

namespace reprise::campaign {
namespace {

constexpr size_t kFramesOfEvidence = 16;

struct ExaminedFinding {
  TrackedFinding finding;
  std::vector<std::string> aliases;
};

ExaminedFinding examined_finding(const nlohmann::json& json, const Target& target) {
  const auto text = [&](const char* field) { return printable(json.value(field, "")); };
  TrackedFinding finding;
  finding.set_subject(target.subject());
  finding.set_target(target.name());
  finding.set_id(text("id"));
  finding.set_fingerprint(text("fingerprint"));
  finding.set_status(text("status"));
  finding.set_verdict(text("verdict"));
  finding.set_kind(text("kind"));
  finding.set_severity(text("severity"));
  finding.set_cwe(text("cwe"));
  finding.set_summary(text("summary"));
  finding.set_first_seen(text("first_seen"));
  finding.set_due(text("due"));
  finding.set_input_bytes(json.value("input_bytes", 0U));
  finding.set_minimized(json.value("minimized", false));
  std::string evidence = text("summary") + "\n";
  const nlohmann::json& stack = json.at("stack");
  for (size_t i = 0; i < std::min(stack.size(), kFramesOfEvidence); ++i) {
    evidence += fmt::format("  #{} {} at {}:{}\n", i, stack[i].value("function", ""),
                            stack[i].value("file", ""), stack[i].value("line", 0));
  }
  finding.set_evidence(printable(evidence));
  return {finding, json.value("duplicates", std::vector<std::string>())};
}

class Examiner {
 public:
  explicit Examiner(const Job& job)
      : job_(job),
        triage_(job.content().triage()),
        target_(triage_.target()),
        output_(job.scratch / "out") {}

  Conclusion run() {
    log_info("{}: examining its findings and coverage", target_.name());
    gather();
    std::map<std::string, fs::path> entries = corpus_entries(output_);
    FuzzerStats stats = join_slices(slices_, job_.message.run(), entries.size(), output_);
    if (triage_.prune() || (triage_.prune_above() > 0 && entries.size() > triage_.prune_above())) {
      const size_t before = entries.size();
      prune();
      entries = corpus_entries(output_);
      result_.set_pruned_entries(before - std::min(before, entries.size()));
      stats = join_slices(slices_, job_.message.run(), entries.size(), output_);
    }
    analyze();
    result_.set_target(target_.name());
    result_.set_subject(target_.subject());
    result_.set_seconds(stats.number("run_time"));
    result_.set_executions(stats.number("execs_done"));
    result_.set_edges(stats.number("edges_found") + stats.number("blocks_found"));
    result_.set_corpus_entries(entries.size());
    const std::vector<ExaminedFinding> findings = read_report();
    for (const fs::path& folder : folders_in(output_ / "findings"))
      *result_.add_findings() = store_finding(job_, folder);
    result_.set_archive(job_.store_folder(output_, {"findings", "snapshots"}));
    return conclusion(findings, store_corpus(job_, entries));
  }

 private:
  void gather() {
    job_.transact([&](const Ledger& ledger) {
      slices_ = ledger.messages<SliceRecord>(
          "SELECT slice_record FROM slices WHERE campaign = $1 AND run = $2 AND target = $3"
          " ORDER BY ended",
          {job_.message.run(), target_.name()});
      earlier_ = ledger.messages<TargetResult>(
          "SELECT target_result FROM results WHERE campaign = $1 AND target = $2"
          " ORDER BY run DESC LIMIT 1",
          {target_.name()});
      sightings_ = sightings_of(ledger, target_.name());
    });
    if (slices_.empty()) throw HostError("no slice of the run is on record");
    parts_ = fetch_corpus(job_, target_, output_);
    snapshot_ = path_below(output_ / "snapshots", slices_.back().snapshot_id());
    link_or_copy(job_.fetch_file(slices_.back().snapshot()), snapshot_);
    for (const PackedFinding& sighting : sightings_) {
      unless_lost("the finding " + sighting.id() + ", " + sighting.summary(),
                  [&] { fetch_finding(job_, sighting, output_ / "findings"); });
    }
  }

  /// Failing instead would fail every later run too.
  void unless_lost(const std::string& what, const std::function<void()>& fetch) {
    try {
      fetch();
    } catch (const LostObject& error) {
      result_.add_notes(printable(fmt::format("The store has lost {}: {}", what, error.what())));
      result_.set_not_tested(printable("the store has lost " + what));
    }
  }

  void run_to_end(const std::vector<std::string>& arguments, const fs::path& folder) const {
    if (!run_engine(job_, arguments, folder)) throw Stopped();
  }

  void prune() const {
    // Only a folder that looks like the output of `fuzz` is given the entries' plans.
    const fs::path pruned = job_.scratch / "pruned";
    fs::create_directories(pruned / "queue");
    fs::copy_file(output_ / "fuzzer_stats", pruned / "fuzzer_stats");
    run_to_end({"corpus", "merge", snapshot_, output_, "-o", pruned}, job_.scratch);
    // A build in which every input fails must not cost the corpus.
    if (fs::is_empty(pruned / "queue")) return;
    for (const char* folder : {"queue", "plans"}) {
      fs::remove_all(output_ / folder);
      if (fs::exists(pruned / folder)) fs::rename(pruned / folder, output_ / folder);
    }
  }

  void analyze() {
    const LocalTarget target = local_target(job_, target_);
    std::vector<std::string> arguments = {
        "analyze",       output_,           "--target",
        target.argument, "--minimize-time", std::to_string(triage_.minimize_seconds())};
    if (!target.coverage_build.empty())
      arguments.insert(arguments.end(), {"--coverage-build", target.coverage_build});
    for (const TargetResult& last : earlier_) {
      unless_lost("the last run's report", [&] {
        const fs::path baseline = job_.scratch / "baseline";
        job_.fetch_folder(last.archive(), baseline);
        for (const PackedFinding& finding : last.findings())
          fetch_finding(job_, finding, baseline / "findings");
        arguments.insert(arguments.end(), {"--baseline", baseline});
      });
    }
    run_to_end(arguments, target.working_folder);
  }

  std::vector<ExaminedFinding> read_report() {
    const nlohmann::json report = nlohmann::json::parse(read_text_file(output_ / "report.json"));
    const nlohmann::json& lines = report.at("coverage").at("lines");
    result_.set_lines_covered(lines.value("covered", 0U));
    result_.set_lines_total(lines.value("total", 0U));
    if (const std::string reason = report.at("run").value("not_tested", ""); !reason.empty())
      result_.set_not_tested(printable(reason));
    for (const nlohmann::json& note : report.at("notes"))
      result_.add_notes(note.get<std::string>());
    std::vector<ExaminedFinding> findings;
    for (const nlohmann::json& finding : report.at("findings")) {
      if (finding.value("status", "") != "slow")
        findings.push_back(examined_finding(finding, target_));
    }
    return findings;
  }

  Conclusion conclusion(const std::vector<ExaminedFinding>& findings,
                        const std::string& corpus) const {
    return [findings, corpus, run = job_.message.run(), result = result_, parts = parts_,
            sightings = sightings_](const Ledger& ledger) {
      ledger.lock();
      const std::string& target = result.target();
      for (const ExaminedFinding& examined : findings)
        track_finding(ledger, run, examined.finding, examined.aliases);
      for (const PackedFinding& sighting : sightings) {
        ledger.query("DELETE FROM sightings WHERE campaign = $1 AND target = $2 AND id = $3",
                     {target, sighting.id()});
      }
      for (const std::string& part : parts) {
        ledger.query(
            "DELETE FROM corpus_parts WHERE campaign = $1 AND target = $2 AND address = $3",
            {target, part});
      }
      add_corpus_part(ledger, target, corpus);
      ledger.query("INSERT INTO results VALUES ($1, $2, $3, $4)",
                   {target, run, message_json(result)});
      Content reply;
      *reply.mutable_triaged() = result;
      return std::vector{reply};
    };
  }

  const Job& job_;
  const Triage& triage_;
  const Target& target_;
  const fs::path output_;
  fs::path snapshot_;
  std::vector<SliceRecord> slices_;
  std::vector<TargetResult> earlier_;
  std::vector<PackedFinding> sightings_;
  std::vector<std::string> parts_;
  TargetResult result_;
};

}  // namespace

Conclusion results_agent(const Job& job) { return Examiner(job).run(); }

}  // namespace reprise::campaign
