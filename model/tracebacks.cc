#include "model/tracebacks.h"

#include "agents/abi/conversation/input_spec.h"
#include "agents/abi/conversation/text.h"

namespace reprise {
namespace {

/// `rest` follows the line "Traceback (most recent call last):".
std::string python_failure(std::string_view rest) {
  std::string place;
  while (rest.starts_with("  ")) {
    std::string_view line = take_until(rest, "\n");
    if (!consume(line, "  File \"")) continue;
    const std::string file(take_until(line, "\", line "));
    const std::string number(take_until(line, ", in "));
    place = std::string(line).append(" at ").append(file).append(":").append(number);
  }
  const std::string type(rest.substr(0, rest.find_first_of(":\n")));
  return place.empty() ? place : "uncaught " + type + " in " + place;
}

/// `rest` follows the line "goroutine N [running]:". Each frame is a call and a line of its own for
/// the place. Where a panic was recovered, the frames that matter follow the call to panic().
std::string go_failure(std::string_view rest) {
  std::string failure;
  while (true) {
    const std::string_view call = take_until(rest, "\n");
    if (!consume(rest, "\t")) return failure;
    const std::string_view place = take_until(rest, "\n");
    if (call.starts_with("panic(")) {
      failure.clear();
    } else if (failure.empty() && !call.starts_with("runtime.")) {
      failure.assign("panic in ").append(call.substr(0, call.rfind('(')));
      failure.append(" at ").append(place.substr(0, place.find(" +0x")));
    }
  }
}

/// Rust prints "thread 'NAME' (ID) panicked at FILE:LINE:COLUMN:", older releases without the ID.
std::string rust_failure(std::string_view line) {
  if (!consume(line, "thread '") || !line.ends_with(':')) return {};
  take_until(line, " panicked at ");
  return line.empty() ? "" : "panic at " + std::string(line.substr(0, line.size() - 1));
}

std::string first_failure(std::string_view output) {
  bool panicked = false;
  while (!output.empty()) {
    const std::string_view line = take_until(output, "\n");
    // The driver's transcript quotes the input.
    if (line.starts_with("[driver]")) continue;
    panicked = panicked || contains(line, "panic") || line.starts_with("fatal error: ");
    std::string failure;
    if (line == "Traceback (most recent call last):") {
      failure = python_failure(output);
    } else if (panicked && line.starts_with("goroutine ") && contains(line, "[running")) {
      failure = go_failure(output);
    } else {
      failure = rust_failure(line);
    }
    if (!failure.empty()) return failure;
  }
  return {};
}

}  // namespace

void report_traceback(Outcome& outcome, const TargetSettings& settings) {
  if (outcome.verdict != Verdict::ok || settings.input_spec.empty()) return;
  std::string failure = first_failure(outcome.output);
  if (failure.empty() || Json::parse(settings.input_spec)["tracebacks"].is_false()) return;
  outcome.verdict = Verdict::crash;
  outcome.cause = Cause::reported;
  outcome.message = std::move(failure);
}

}  // namespace reprise
