// The operations of the four elastic scaling fuzzers.
#include "scaling_judge.h"

namespace plane {
namespace {

using kit::Choice;
using kit::object;
using kit::Operation;
using kit::quote;
using kit::Step;

const Choice kPhases("phase", kPhasesInOrder);

void move_to(const Step& step, const char* route, const std::string& phase) {
  ask_scaler(step, route, object({{"phase", quote(phase)}}));
}

const Operation kScale(kScalingFuzzers, "scale <0..6> &", [](const Step& step) {
  ask_scaler(step, "start", object({{"target", kit::format("%ld", step.number(0))}}));
});

/// Through every phase up to the given one.
const Operation kAdvance(kScalingFuzzers, "advance <phase> &",
                         [](const Step& step) { move_to(step, "advance", step[0]); });

/// Straight to a phase, which is seldom legal.
const Operation kJump("scaling-states", "jump <phase> &",
                      [](const Step& step) { move_to(step, "transition", step[0]); });

const Operation kFail("scaling-states scaling-rollback", "fail &",
                      [](const Step& step) { move_to(step, "transition", "Failed"); });

const Operation kCancel("scaling-states scaling-rollback", "cancel &",
                        [](const Step& step) { move_to(step, "transition", "Canceled"); });

const Operation kRollback("scaling-states scaling-rollback", "rollback &",
                          [](const Step& step) { ask_scaler(step, "rollback", ""); });

const Operation kFailIn("scaling-rollback", "fail-in <phase> <1..5>", [](const Step& step) {
  kit::play(kit::format("scale %ld\nadvance %s\nfail", step.number(1), step[0].c_str()));
});

const Operation kResize("scaling-health scaling-restoration", "resize <1..5>",
                        [](const Step& step) {
                          kit::play(kit::format("scale %ld\nadvance Completed", step.number(0)));
                        });

const Operation kPolicy("scaling-states scaling-restoration", "policy <0..4> <2..7> &",
                        [](const Step& step) {
                          ask_scaler(step, "policy",
                                     kit::format(R"({"min":%ld,"max":%ld})", step.number(0),
                                                 step.number(1)));
                        });

void report_health(const Step& step, const std::string& answer) {
  ask_scaler(step, "health",
             object({{"place", kit::format("%ld", step.number(0))}, {"answer", quote(answer)}}));
}

const Choice kClearAnswers("health", "up down");
const Choice kOddAnswers("answer", R"(UP degraded down\x20 200 \e ...)");

/// What the member at a place in the list answered to a check.
const Operation kHealth("scaling-health", "health <0..3> <health> &",
                        [](const Step& step) { report_health(step, step[1]); });
const Operation kMumble("scaling-health", "mumble <0..3> <answer> &",
                        [](const Step& step) { report_health(step, step[1]); });

const Operation kBackup("scaling-restoration", "backup", [](const Step&) { take_backup(); });

/// From the scaler's own file, which faults may have damaged.
const Operation kRestore("scaling-restoration", "restore &",
                         [](const Step& step) { ask_scaler(step, "restore", ""); });

const Choice kHarms("harm", "none cut flip drop repeat");

/// From the last backup's text, harmed at an offset.
const Operation kUpload("scaling-restoration", "upload <harm> <0..80> &", [](const Step& step) {
  std::string text = last_backup();
  if (text.empty()) return;
  const size_t at = step.number(1) % text.size();
  const size_t line_start = text.rfind(';', at) + 1;
  const std::string line = text.substr(line_start, text.find(';', line_start) + 1 - line_start);
  if (step[0] == "cut") text.resize(at);
  if (step[0] == "flip") text[at] ^= 1;
  if (step[0] == "drop") text.erase(line_start, line.size());
  if (step[0] == "repeat") text.insert(line_start, line);
  ask_scaler(step, "restore", object({{"backup", quote(text)}}));
});

}  // namespace
}  // namespace plane
