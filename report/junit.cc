#include "model/pages/markup.h"
#include "report/evidence.h"
#include "report/listings.h"
#include "report/phrases.h"
#include "report/renderers.h"

namespace reprise {
namespace {

class JunitSuite {
 public:
  explicit JunitSuite(const Report& report) : report_(report) {}

  Markup build() && {
    const std::string& not_tested = report_.run.not_tested;
    add_case("run", "fuzzing", report_.run.seconds,
             not_tested.empty() ? Markup() : failure("not-tested", not_tested, ""));
    for (const ReportedFinding& finding : report_.findings) add_finding(finding);
    for (const Goal& goal : report_.goals) {
      add_case("coverage", goal.measure, 0,
               goal.met ? Markup() : failure("coverage-goal", goal_sentence(goal), ""));
    }
    Markup properties =
        markup("      <property name=\"label\" value=\"{}\"/>\n", label_word(report_.target));
    for (const auto& [name, value] : run_evidence(report_)) {
      properties += markup("      <property name=\"{}\" value=\"{}\"/>\n", name, value);
    }
    // The schema wants a time without a zone.
    const std::string started = utc_time(seconds_since_1970(report_.run.started)).substr(0, 19);
    const std::string title = report_.target.name + " (" + label_word(report_.target) + ")";
    return markup(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite id="0" package="reprise" name="{}" timestamp="{}" hostname="localhost"
             tests="{}" failures="{}" errors="0" skipped="{}" time="{}">
    <properties>
{}    </properties>
{}    <system-out>{}</system-out>
    <system-err/>
  </testsuite>
</testsuites>
)",
                  title, started, tests_, failures_, skipped_, report_.run.seconds, properties,
                  cases_, outcome_sentence(report_));
  }

 private:
  Markup failure(const std::string& type, const std::string& message, const std::string& text) {
    ++failures_;
    return markup(R"(<failure type="{}" message="{}">{}</failure>)", type, message, text);
  }

  void add_case(const char* group, const std::string& name, uint64_t seconds,
                const Markup& result) {
    ++tests_;
    cases_ += markup("    <testcase classname=\"{}.{}\" name=\"{}\" time=\"{}\">{}</testcase>\n",
                     report_.target.name, group, name, seconds, result);
  }

  void add_finding(const ReportedFinding& finding) {
    Markup result;
    if (finding.is_open()) {
      std::string text;
      for (const auto& [name, value] : finding_evidence(finding)) {
        text.append(name).append(": ").append(value).append("\n");
      }
      result = failure(finding.kind, finding.classification.severity + " " + finding.summary,
                       text + stack_listing(finding.stack));
    } else if (finding.status == FindingStatus::slow) {
      ++skipped_;
      result = markup("<skipped>{}</skipped>", "slow, but no hang: " + finding.summary);
    }
    add_case("findings", finding.id, 0, result);
  }

  const Report& report_;
  Markup cases_;
  size_t tests_ = 0;
  size_t failures_ = 0;
  size_t skipped_ = 0;
};

}  // namespace

std::string junit_report(const Report& report) { return JunitSuite(report).build().source(); }

}  // namespace reprise
