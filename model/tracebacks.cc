#include "model/tracebacks.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "model/traceback_formats.h"
#include "protocols/json.h"

namespace reprise {
namespace {

/// What a program may print between a traceback and its exit.
constexpr size_t kMostPartingLines = 4;

std::vector<std::string_view> lines_of_target(std::string_view output) {
  std::vector<std::string_view> lines = split_lines(output);
  // The driver's transcript quotes the input.
  std::erase_if(lines, [](std::string_view line) { return line.starts_with("[driver]"); });
  return lines;
}

std::vector<Traceback> tracebacks_among(std::span<const std::string_view> lines) {
  std::vector<Traceback> all;
  for (size_t at = 0; at < lines.size(); ++at) {
    for (const TracebackReader read : traceback_readers()) {
      std::optional<Traceback> found = read(lines, at);
      if (!found) continue;
      at = std::max(at, found->end_line - 1);
      all.push_back(std::move(*found));
      break;
    }
  }
  for (size_t i = all.size(); i-- > 1;) {
    if (all[i - 1].causes_next) all[i - 1].is_uncaught = all[i].is_uncaught;
  }
  return all;
}

std::string describe_failure(const Traceback& traceback) {
  if (traceback.kind == kRustPanic) return traceback.headline;
  const SourceFrame& site = traceback.frames[0];
  return fmt::format("{}{}{} at {}:{}",
                     traceback.kind == kGoPanic ? "panic" : "uncaught " + traceback.kind,
                     site.function.empty() ? "" : " in ", site.function, site.file, site.line);
}

}  // namespace

std::optional<Traceback> last_traceback(std::string_view output) {
  const std::vector<std::string_view> lines = lines_of_target(output);
  std::optional<Traceback> last;
  for (Traceback& traceback : tracebacks_among(lines)) {
    const bool is_last_words = traceback.end_line + kMostPartingLines >= lines.size();
    if (traceback.kind != kRustPanic && (traceback.is_uncaught || is_last_words))
      last = std::move(traceback);
  }
  return last;
}

void report_traceback(Outcome& outcome, const TargetSettings& settings) {
  if (outcome.verdict != Verdict::ok) return;
  const int exit_code = std::exchange(outcome.code, 0);
  const bool has_services =
      settings.workload.has_driver() || settings.workload.kind == Workload::operations;
  if (exit_code == 0 && !has_services) return;
  const std::vector<Traceback> all = tracebacks_among(lines_of_target(outcome.output));
  if (all.empty()) return;
  if (exit_code != 0 && std::ranges::any_of(all, &Traceback::is_uncaught)) {
    outcome.verdict = Verdict::crash;
    outcome.cause = Cause::exit;
    outcome.code = exit_code;
    return;
  }
  const Json table = Json::parse(settings.workload.input_table);
  if (!has_services || table["tracebacks"].is_false()) return;
  const auto first = std::ranges::find_if(all, [&](const Traceback& traceback) {
    return (traceback.is_uncaught || table["tracebacks"].is_true()) && !traceback.frames.empty();
  });
  if (first == all.end()) return;
  outcome.verdict = Verdict::crash;
  outcome.cause = Cause::reported;
  outcome.message = describe_failure(*first);
}

}  // namespace reprise
