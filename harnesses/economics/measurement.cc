// Usage meters with extreme values, counters that wrap, and readings that come late or twice. Each
// rate that collectd reports is computed here as well.
#include <cmath>
#include <map>

#include "collectd.h"

namespace {

constexpr double kGreatestMemory = 1e12;  // As in etc/types.db.
constexpr double kPrintedPrecision = 1e-5;

struct Meter {
  bool has_reading = false;
  int64_t time_s = 0;
  uint64_t count = 0;
  double rate = NAN;
};

/// A counter that wraps, one that may be reset, one that each reading resets, and a gauge.
const kit::Choice kMeters("meter", "traffic cpu_time requests memory");
const kit::Choice kCounts("count",
                          "0 1 1000 4294967295 4294967296 1000000000000 1000000000001 "
                          "9223372036854775807 9223372036854775808 18446744073709551615 ...");
const kit::Choice kVerbs("verb", "PUTVAL GETVAL LISTVAL FLUSH PUTNOTIF GETTHRESHOLD");
const kit::Choice kSubjects("subject",
                            R"(x/usage/memory x/usage-a/traffic-b "x\x20y/usage/cpu_time" )"
                            R"(identifier=x/usage/memory severity=okay \e ...)");
const kit::Choice kOptions("options",
                           R"(N:1 N:U N:-1e999 0:0x10 1e30:1 interval=1\x20N:2 timeout=1 )"
                           R"(meta:a="b"\x20N:3 time=1\x20message=m \e ...)");

std::map<std::string, Meter> meters;

/// No mutation of <subject> is likely to spell this host.
std::string identifier(const kit::Step& step) {
  return "metered-vm" + step[0] + "/usage/" + step[1];
}

double rate_after(const Meter& meter, const std::string& type, uint64_t count, int64_t elapsed_s) {
  constexpr double kIntervalS = 3600;
  const auto value = static_cast<double>(count);
  if (type == "memory") return value <= kGreatestMemory ? value : NAN;
  if (type == "requests") return value / (meter.has_reading ? elapsed_s : kIntervalS);
  if (!meter.has_reading || (type == "cpu_time" && count < meter.count)) return NAN;
  uint64_t increase = count - meter.count;
  if (count < meter.count && meter.count <= UINT32_MAX) increase &= UINT32_MAX;
  return static_cast<double>(increase) / elapsed_s;
}

void check_rate(const std::string& name, const Meter& meter) {
  const kit::Words lines = collectd::command("GETVAL " + name);
  KIT_CHECK("reading-is-kept", !lines.empty(), "%s is unknown", name.c_str());
  if (lines.empty()) return;
  const double rate = strtod(lines[0].c_str() + lines[0].find('=') + 1, nullptr);
  const bool agrees = std::isnan(meter.rate)
                          ? std::isnan(rate)
                          : std::abs(rate - meter.rate) <= meter.rate * kPrintedPrecision;
  KIT_CHECK("true-rate", agrees, "%s reads %g, and should read %g", name.c_str(), rate, meter.rate);
}

void report(const kit::Step& step, int64_t elapsed_s, uint64_t count) {
  const std::string& type = step[1];
  if (type == "cpu_time" && count > INT64_MAX) return;
  Meter& meter = meters[identifier(step)];
  collectd::put(identifier(step), meter.time_s + elapsed_s, std::to_string(count));
  if (!meter.has_reading || elapsed_s > 0) {
    meter = {true, meter.time_s + elapsed_s, count, rate_after(meter, type, count, elapsed_s)};
  }
  kit::feature(kit::format("%s %d %d", type.c_str(), elapsed_s > 0, std::isnan(meter.rate)));
  check_rate(identifier(step), meter);
}

/// The third argument is the seconds since the meter's last reading.
const kit::Operation kReport("", "report <0..1> <meter> <-2..60> <count>",
                             [](const kit::Step& step) {
                               report(step, step.number(2), strtoull(step[3].c_str(), nullptr, 10));
                             });

/// Readings a second apart, each greater than the last by <count>.
const kit::Operation kRamp("", "ramp <0..1> <meter> <2..6> <count>", [](const kit::Step& step) {
  for (int64_t i = 0; i < step.number(2); ++i) {
    report(step, 1, meters[identifier(step)].count + strtoull(step[3].c_str(), nullptr, 10));
  }
});

const kit::Operation kRaw("", "raw <verb> <subject> <options>", [](const kit::Step& step) {
  kit::Stream stream("collectd");
  stream.send(step[0] + ' ' + step[1] + ' ' + step[2] + '\n');
  kit::note(stream.finish().substr(0, 100));
});

const kit::Invariant kEveryMeter("", kit::When::at_end, [] {
  for (const auto& [name, meter] : meters) {
    if (meter.has_reading) check_rate(name, meter);
  }
});

}  // namespace
