// Values on, beside and swinging across the limits in etc/collectd.conf. The alerts in collectd's
// log must follow them.
#include <cmath>
#include <map>

#include "collectd.h"

namespace {

enum Level { kOkay, kWarning, kFailure };
constexpr const char* kLevelNames[] = {"OKAY", "WARNING", "FAILURE"};

struct Range {
  double low = -INFINITY;
  double high = INFINITY;

  bool holds(double value, double margin = 0) const {
    return value >= low + margin && value <= high - margin;
  }
};

struct Rule {
  Range warning = {};
  Range failure = {};
  double hysteresis = 0;
  int hits = 0;
  bool is_inverted = false;

  Level level = kOkay;  ///< By the last alert.
  bool has_alerted = false;
  int breaches = 0;  ///< In a row.
};

std::map<std::string, Rule> rules = {
    {"load", {.warning = {10, 70}, .failure = {5, 90}}},
    {"spend", {.warning = {.high = 70}, .failure = {.high = 90}, .hysteresis = 5}},
    {"errors", {.failure = {.high = 90}, .hits = 3}},
    {"band", {.warning = {10, 70}, .failure = {40, 65}, .is_inverted = true}},
};

const kit::Choice kRules("rule", "load spend errors band");
const kit::Choice kValues("value", "0 5 10 40 65 70 85 90 100 -0 1e308 -1e308 inf -inf 5e-324 ...");

Level level_of(const Rule& rule, double value) {
  const auto is_breached = [&](const Range& range, Level level) {
    return range.holds(value, rule.level == level ? rule.hysteresis : 0) == rule.is_inverted;
  };
  if (is_breached(rule.failure, kFailure)) return kFailure;
  return is_breached(rule.warning, kWarning) ? kWarning : kOkay;
}

std::vector<Level> new_alerts() {
  static size_t seen_bytes = 0;
  const std::string log = kit::read_file(kit::option("log"));
  std::vector<Level> alerts;
  for (const std::string& line : kit::split(log.substr(seen_bytes), '\n')) {
    for (const Level level : {kOkay, kWarning, kFailure}) {
      if (kit::contains(line, kit::format("severity = %s,", kLevelNames[level])))
        alerts.push_back(level);
    }
  }
  seen_bytes = log.size();
  return alerts;
}

/// Such a rule promises only not to fire early, and to fire in the end.
void judge_with_hits(const std::string& name, Rule& rule, Level wanted, Level before) {
  rule.breaches = wanted == kOkay ? 0 : rule.breaches + 1;
  KIT_CHECK("no-early-alert", rule.level <= before || rule.breaches >= rule.hits,
            "%s fired after %d breaches", name.c_str(), rule.breaches);
  const bool is_due = wanted == kOkay || rule.breaches >= 2 * rule.hits;
  KIT_CHECK("alert-follows-value", rule.level == wanted || !is_due, "%s is %s after %d breaches",
            name.c_str(), kLevelNames[rule.level], rule.breaches);
}

void set(const std::string& name, double value) {
  static int64_t time_s = 0;
  if (std::isnan(value)) return;
  Rule& rule = rules.at(name);
  const Level before = rule.level;
  const Level wanted = level_of(rule, value);
  collectd::put("vm/usage/" + name, ++time_s, kit::format("%.17g", value));
  const std::vector<Level> alerts = new_alerts();
  if (!alerts.empty()) rule.level = alerts.back();
  // The first alert says where a rule stands, even if all is well.
  const bool is_news = rule.level != before || !rule.has_alerted;
  rule.has_alerted |= !alerts.empty();
  kit::feature(kit::format("%s %d %d", name.c_str(), before, rule.level));
  KIT_CHECK("one-alert-a-change", alerts.size() <= (is_news ? 1 : 0),
            "%s gave %zu alerts, from %s to %s", name.c_str(), alerts.size(), kLevelNames[before],
            kLevelNames[rule.level]);
  if (rule.hits > 0) return judge_with_hits(name, rule, wanted, before);
  KIT_CHECK("alert-follows-value", rule.level == wanted, "%s at %.17g is %s, and should be %s",
            name.c_str(), value, kLevelNames[rule.level], kLevelNames[wanted]);
}

double value_of(const std::string& word) { return strtod(word.c_str(), nullptr); }

/// The last argument moves the value to the next double below or above.
const kit::Operation kSet("", "set <rule> <value> <-1..1>", [](const kit::Step& step) {
  const double value = value_of(step[1]);
  set(step[0], step.number(2) == 0 ? value : std::nextafter(value, step.number(2) * INFINITY));
});

const kit::Operation kSwing("", "swing <rule> <value> <value> <2..8>", [](const kit::Step& step) {
  for (int64_t i = 0; i < step.number(3); ++i) set(step[0], value_of(step[1 + i % 2]));
});

}  // namespace
