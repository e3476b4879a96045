#include "model/traceback_formats.h"

#include "base/text.h"

namespace reprise {
namespace {

using OutputLines = std::span<const std::string_view>;
using FoundTraceback = std::optional<Traceback>;

/// How far a message of several lines may put the line that announces it from the frames.
constexpr size_t kLongestMessageLines = 60;

std::string_view line_or_nothing(OutputLines lines, size_t at) {
  return at < lines.size() ? lines[at] : "";
}

/// `place` is "FILE:LINE", perhaps with more after it.
SourceFrame frame_at_place(std::string_view function, std::string_view place) {
  size_t colon = place.find(':');
  while (colon != kNowhere && leading_number(place.substr(colon + 1)) == 0) {
    colon = place.find(':', colon + 1);
  }
  const uint64_t line = colon == kNowhere ? 0 : leading_number(place.substr(colon + 1));
  return {std::string(function), std::string(place.substr(0, colon)), static_cast<uint32_t>(line)};
}

/// The name of a class at the start of `text`, without the message.
std::string exception_name(std::string_view text) {
  const auto is_part = [](char c) {
    return std::isalnum(uint8_t(c)) || contains("_.$\\", {&c, 1});
  };
  return {text.begin(), std::ranges::find_if_not(text, is_part)};
}

/// A fault is where the program called the runtime's own library, if it did.
void drop_leading(std::vector<SourceFrame>& frames, bool (*is_library)(const SourceFrame&)) {
  const auto own = std::ranges::find_if_not(frames, is_library);
  if (own != frames.end()) frames.erase(frames.begin(), own);
}

/// The nearest line before `at` that `matches`, unless one comes first that `stops`.
std::string_view line_before(OutputLines lines, size_t at, bool (*matches)(std::string_view),
                             std::string_view stops) {
  for (size_t i = at; i-- > 0;) {
    if (at - i > kLongestMessageLines || lines[i].starts_with(stops)) break;
    if (matches(lines[i])) return lines[i];
  }
  return {};
}

std::string_view go_announcement(std::string_view line) {
  for (const std::string_view start : {"panic serving ", "panic: ", "fatal error: "}) {
    if (contains(line, start)) return line.substr(line.find(start));
  }
  return {};
}

FoundTraceback read_go(OutputLines lines, size_t at) {
  if (!lines[at].starts_with("goroutine ")) return std::nullopt;
  std::string_view headline = go_announcement(line_before(
      lines, at, [](std::string_view line) { return !go_announcement(line).empty(); },
      "goroutine "));
  if (headline.empty() && contains(lines[at], "[running")) {
    // A server's own recovery has its own words.
    headline = line_before(
        lines, at, [](std::string_view line) { return contains(line, "panic") && line[0] != '\t'; },
        "goroutine ");
  }
  if (headline.empty()) return std::nullopt;
  Traceback found{std::string(kGoPanic), std::string(headline), {}, true};
  for (SourceFrame& frame : read_go_frames(lines, ++at)) {
    at += 2;
    if (frame.function == "panic") {
      found.frames.clear();  // What came before is the deferred function that prints the trace.
    } else if (!found.frames.empty() ||
               !starts_with_any(frame.function, {"runtime.", "runtime/"})) {
      found.frames.push_back(std::move(frame));
    }
  }
  found.end_line = at;
  return found;
}

FoundTraceback read_rust(OutputLines lines, size_t at) {
  const std::optional<RustPanic> panic = read_rust_panic(lines, at);
  if (!panic || !lines[at].ends_with(':')) return std::nullopt;
  return Traceback{std::string(kRustPanic),
                   "panic at " + std::string(panic->place),
                   {panic->frame},
                   true,
                   at + 1};
}

/// Frames read `  File "/srv/app.py", line 31, in handle`, and start with the one that caught it.
FoundTraceback read_python(OutputLines lines, size_t at) {
  if (!lines[at].ends_with("Traceback (most recent call last):")) return std::nullopt;
  Traceback found;
  for (++at; line_or_nothing(lines, at).starts_with(' '); ++at) {
    const std::string_view line = lines[at];
    if (!line.starts_with("  File \"")) continue;
    found.frames.push_back({std::string(trimmed(text_after(line, ", in "))),
                            std::string(text_before(text_after(line, "\""), "\"")),
                            static_cast<uint32_t>(leading_number(text_after(line, ", line ")))});
  }
  if (found.frames.empty()) return std::nullopt;
  const SourceFrame& catcher = found.frames[0];
  found.is_uncaught = catcher.function == "<module>" || catcher.file.starts_with("<frozen") ||
                      contains(catcher.file, "/lib/") || contains(catcher.file, "/lib64/") ||
                      contains(catcher.file, "-packages/");
  std::ranges::reverse(found.frames);
  found.headline = line_or_nothing(lines, at);
  found.kind = trimmed(text_before(found.headline, ":"));
  found.end_line = at + 1;
  found.causes_next = starts_with_any(line_or_nothing(lines, at + 2),
                                      {"During handling of the above", "The above exception was"});
  return found;
}

bool names_script_error(std::string_view line) {
  const std::string name = exception_name(line);
  return name.ends_with("Error") || name.ends_with("Exception");
}

/// Node.js signs the report of what ends it.
bool node_dies_after(OutputLines lines, size_t at) {
  for (size_t i = at; i < lines.size() && i - at <= kLongestMessageLines; ++i) {
    if (lines[i].starts_with("Node.js v")) return true;
    if (trimmed(lines[i]).starts_with('^')) break;  // Under the line at fault of another.
  }
  return false;
}

/// Frames read "    at f (/srv/app.js:3:9)" or "    at /srv/app.js:3:9".
FoundTraceback read_javascript(OutputLines lines, size_t at) {
  if (lines[at].starts_with("(Use `node --trace-uncaught") && at >= 4) {
    // What was thrown is no Error, and has no stack. Its place, line and a caret come before it.
    return Traceback{
        "exception", std::string(lines[at - 1]), {frame_at_place("", lines[at - 4])}, true, at + 1};
  }
  constexpr std::string_view kFrame = "    at ";
  if (at == 0 || !lines[at].starts_with(kFrame) || lines[at - 1].starts_with(kFrame) ||
      lines[at - 1].starts_with("Emitted '")) {
    return std::nullopt;
  }
  const std::string_view named = line_before(lines, at, names_script_error, kFrame);
  Traceback found{named.empty() ? "Error" : exception_name(named),
                  std::string(named.empty() ? lines[at - 1] : named)};
  for (; line_or_nothing(lines, at).starts_with(kFrame); ++at) {
    const std::string_view call = lines[at].substr(kFrame.size());
    const bool has_name = contains(call, " (");
    std::string_view place = has_name ? text_after(call, " (") : call;
    consume(place, "async ");
    consume(place, "file://");
    SourceFrame frame = frame_at_place(has_name ? text_before(call, " (") : "", place);
    if (frame.line != 0) found.frames.push_back(std::move(frame));
  }
  drop_leading(found.frames,
               [](const SourceFrame& frame) { return frame.file.starts_with("node:"); });
  found.end_line = at;
  found.is_uncaught = node_dies_after(lines, at);
  return found.frames.empty() ? FoundTraceback() : found;
}

/// Frames read "\tat app.Shop.pay(Shop.java:12)". The last "Caused by" is the original fault.
FoundTraceback read_java(OutputLines lines, size_t at) {
  constexpr std::string_view kFrame = "\tat ";
  if (at == 0 || !lines[at].starts_with(kFrame) || lines[at - 1].starts_with('\t') ||
      lines[at - 1].starts_with("Caused by: ")) {
    return std::nullopt;
  }
  const std::string_view uncaught = line_before(
      lines, at, [](std::string_view line) { return line.starts_with("Exception in thread \""); },
      "\t");
  Traceback found{
      .headline = std::string(uncaught.empty() ? lines[at - 1] : text_after(uncaught, "\" ")),
      .is_uncaught = !uncaught.empty()};
  for (; starts_with_any(line_or_nothing(lines, at), {"\t", "Caused by: "}); ++at) {
    std::string_view line = lines[at];
    if (consume(line, "Caused by: ")) {
      found.headline = line;
      found.frames.clear();
    } else if (consume(line, kFrame)) {
      const std::string_view method = text_before(line, "(");
      found.frames.push_back(frame_at_place(method.substr(method.rfind('/') + 1),
                                            text_before(text_after(line, "("), ")")));
    }
  }
  drop_leading(found.frames, [](const SourceFrame& frame) {
    return starts_with_any(frame.function,
                           {"java.", "javax.", "jdk.", "sun.", "kotlin.", "scala."});
  });
  found.kind = exception_name(found.headline);
  found.end_line = at;
  return found.frames.empty() || found.kind.empty() ? FoundTraceback() : found;
}

/// Frames read "   at Shop.Pay(Int32 sum) in /src/Shop.cs:line 12".
FoundTraceback read_dotnet(OutputLines lines, size_t at) {
  std::string_view headline = lines[at];
  if (!consume(headline, "Unhandled exception. ")) return std::nullopt;
  Traceback found{exception_name(headline), std::string(headline), {}, true};
  for (++at; line_or_nothing(lines, at).starts_with(' '); ++at) {
    std::string_view line = lines[at];
    if (!consume(line, "   at ")) continue;
    found.frames.push_back({std::string(text_before(line, "(")),
                            std::string(text_before(text_after(line, ") in "), ":line ")),
                            static_cast<uint32_t>(leading_number(text_after(line, ":line ")))});
  }
  drop_leading(found.frames,
               [](const SourceFrame& frame) { return frame.function.starts_with("System."); });
  found.end_line = at;
  return found.frames.empty() ? FoundTraceback() : found;
}

SourceFrame ruby_frame(std::string_view text) {
  std::string_view quoted = text_after(text, ":in ");
  take(quoted, 1);
  return frame_at_place(text_before(quoted, "'"), text);
}

/// "/app.rb:3:in `pay': no funds (RuntimeError)", then "\tfrom /app.rb:7:in `<main>'".
FoundTraceback read_ruby(OutputLines lines, size_t at) {
  const std::string_view line = lines[at];
  if (!line.ends_with(')') || !contains(line, ":in ") || !contains(line, "': "))
    return std::nullopt;
  const SourceFrame first = ruby_frame(line);
  if (first.line == 0 || contains(first.file, " ")) return std::nullopt;
  Traceback found{std::string(text_before(text_after(text_from_last(line, " ("), " ("), ")")),
                  std::string(text_after(line, "': ")),
                  {first},
                  true};
  for (++at; line_or_nothing(lines, at).starts_with("\tfrom "); ++at) {
    found.frames.push_back(ruby_frame(text_after(lines[at], "from ")));
  }
  found.end_line = at;
  return found;
}

/// "PHP Fatal error:  Uncaught Exception: no funds in /app.php:3", then "#0 /app.php(7): pay()".
FoundTraceback read_php(OutputLines lines, size_t at) {
  const std::string_view headline = text_after(text_after(lines[at], "Fatal error: "), "Uncaught ");
  if (headline.empty()) return std::nullopt;
  Traceback found{exception_name(headline), std::string(headline), {}, true};
  for (const size_t first = at; at < lines.size() && at - first <= kLongestMessageLines; ++at) {
    if (lines[at] != "Stack trace:") continue;
    found.frames = {frame_at_place("", text_after(text_from_last(lines[at - 1], " in "), " in "))};
    break;
  }
  if (found.frames.empty()) return std::nullopt;
  for (++at; line_or_nothing(lines, at).starts_with('#') && contains(lines[at], "): "); ++at) {
    const std::string_view call = text_after(lines[at], " ");
    found.frames.back().function = text_before(text_after(call, "): "), "(");
    found.frames.push_back({"", std::string(text_before(call, "(")),
                            static_cast<uint32_t>(leading_number(text_after(call, "(")))});
  }
  found.end_line = at + 1;
  return found;
}

/// "lua: app.lua:3: no funds", "stack traceback:", then "\tapp.lua:3: in function 'pay'".
FoundTraceback read_lua(OutputLines lines, size_t at) {
  if (at == 0 || lines[at] != "stack traceback:") return std::nullopt;
  const std::string_view program = text_before(lines[at - 1], ": ");
  Traceback found{"lua-error",
                  std::string(lines[at - 1]),
                  {},
                  program.substr(program.rfind('/') + 1).starts_with("lua")};
  for (++at; line_or_nothing(lines, at).starts_with('\t'); ++at) {
    SourceFrame frame =
        frame_at_place(text_before(text_after(lines[at], "'"), "'"), lines[at].substr(1));
    if (frame.line != 0) found.frames.push_back(std::move(frame));
  }
  found.end_line = at;
  return found.frames.empty() ? FoundTraceback() : found;
}

/// "no funds at /app.pl line 3." A warning looks the same, so only last words count.
FoundTraceback read_perl(OutputLines lines, size_t at) {
  if (at + 1 != lines.size() || !lines[at].ends_with('.')) return std::nullopt;
  const std::string_view place = text_after(text_from_last(lines[at], " at /"), " at ");
  const auto line = static_cast<uint32_t>(leading_number(text_after(place, " line ")));
  if (line == 0) return std::nullopt;
  return Traceback{"die",
                   std::string(lines[at]),
                   {{"", std::string(text_before(place, " line ")), line}},
                   false,
                   at + 1};
}

}  // namespace

/// "thread 'main' (7) panicked at src/main.rs:4:5:", then the message. Before Rust 1.73 the line
/// ends with "at 'message', src/main.rs:4:5".
std::optional<RustPanic> read_rust_panic(OutputLines lines, size_t at) {
  std::string_view place = text_after(lines[at], " panicked at ");
  if (!lines[at].starts_with("thread '") || place.empty()) return std::nullopt;
  std::string_view message = line_or_nothing(lines, at + 1);
  if (consume(place, "'")) {
    message = place.substr(0, place.rfind("', "));
    place = text_after(place.substr(message.size()), "', ");
  }
  if (place.ends_with(':')) place.remove_suffix(1);
  return RustPanic{message, place, frame_at_place("", place)};
}

/// Each frame is two lines: "main.(*T).f(0x1, ...)" and "\t/src/t.go:12 +0x1d".
std::vector<SourceFrame> read_go_frames(std::span<const std::string_view> lines, size_t at) {
  std::vector<SourceFrame> frames;
  for (; line_or_nothing(lines, at + 1).starts_with('\t'); at += 2) {
    const std::string_view call = text_before(lines[at], " in goroutine ");
    frames.push_back(frame_at_place(call.ends_with(')') ? call.substr(0, call.rfind('(')) : call,
                                    trimmed(lines[at + 1])));
  }
  return frames;
}

std::span<const TracebackReader> traceback_readers() {
  static constexpr TracebackReader kReaders[] = {
      read_go,     read_rust, read_python, read_javascript, read_java,
      read_dotnet, read_ruby, read_php,    read_lua,        read_perl};
  return kReaders;
}

}  // namespace reprise
