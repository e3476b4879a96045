#include "triage/finding_json.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "triage/event_places.h"
#include "triage/fault_identity.h"

namespace reprise {
namespace {

using FindingJson = nlohmann::ordered_json;

constexpr int kFindingJsonVersion = 1;

std::string dump_leniently(const FindingJson& value, int indent) {
  return value.dump(indent, ' ', false, FindingJson::error_handler_t::replace);
}

FindingJson stack_json(const Stack& stack) {
  FindingJson frames = FindingJson::array();
  for (const Frame& frame : stack) {
    frames.push_back({{"function", frame.function},
                      {"file", frame.file},
                      {"line", frame.line},
                      {"module", frame.module},
                      {"address", fmt::format("{:#x}", frame.address)},
                      {"inlined", frame.inlined}});
  }
  return frames;
}

FindingJson trigger_json(Point at, size_t index, const Timeline& timeline) {
  const auto fired = timeline.fired.find(index);
  return {{"where", fired != timeline.fired.end() ? fired->second : describe_site(at.site)},
          {"fired", fired != timeline.fired.end()},
          {"site", fmt::format("{:#x}", at.site)},
          {"hit", at.hit}};
}

void add_plan(const Testcase& testcase, const Timeline& timeline, FindingJson& json) {
  size_t index = 0;
  FindingJson switches = FindingJson::array();
  for (const Switch& change : testcase.schedule.switches) {
    switches.push_back(trigger_json(change.at, index++, timeline));
    switches.back()["delay_us"] = change.delay_us;
    if (change.is_directed()) switches.back()["task"] = change.task;
    if (change.to != 0) switches.back()["to"] = change.to;
    if (change.option != 0) switches.back()["option"] = change.option;
  }
  FindingJson priorities = FindingJson::array();
  for (const Priority& priority : testcase.schedule.priorities) {
    priorities.push_back({{"tid", priority.tid}, {"level", priority.level}});
  }
  FindingJson faults = FindingJson::array();
  for (const Fault& fault : testcase.faults) {
    faults.push_back(trigger_json(fault.at, index++, timeline));
    faults.back()["kind"] = fault_name(fault.kind);
    faults.back()["value"] = fault.value;
  }
  json["schedule"] = {{"switches", switches}, {"priorities", priorities}};
  json["faults"] = faults;
}

}  // namespace

std::string finding_json(const Finding& finding, const Diagnosis& diagnosis,
                         const Classification& classification, const Timeline& timeline,
                         const TargetSettings& target) {
  FindingJson json = {
      {"version", kFindingJsonVersion},
      {"verdict", verdict_name(diagnosis.verdict)},
      {"kind", diagnosis.kind},
      {"category", classification.category},
      {"severity", classification.severity},
      {"cwe", classification.cwe},
      {"summary", summary_of(diagnosis, finding.identity)},
      {"detail", diagnosis.detail},
      {"signature", finding.identity.signature},
      {"target", {{"name", target.name}, {"component", target.component}, {"label", target.label}}},
      {"snapshot", finding.snapshot_id},
      {"digest", hex64(finding.run.digest)},
      {"virtual_ns", finding.run.virtual_ns},
      {"input_bytes", finding.testcase.input.size()},
      {"entropy", finding.testcase.entropy}};
  if (!finding.identity.cause.empty()) json["cause"] = finding.identity.cause;
  add_plan(finding.testcase, timeline, json);
  json["stack"] = stack_json(diagnosis.stack);
  json["tasks"] = FindingJson::array();
  for (const TaskStack& task : diagnosis.tasks) {
    json["tasks"].push_back({{"name", task.name},
                             {"pid", task.pid},
                             {"tid", task.tid},
                             {"stack", stack_json(task.stack)}});
  }
  return dump_leniently(json, 2) + "\n";
}

std::string json_string(std::string_view text) { return dump_leniently(text, -1); }

}  // namespace reprise
