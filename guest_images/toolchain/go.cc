#include "guest_images/toolchain/go.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "guest_images/toolchain/go_overlay.h"
#include "model/shell_words.h"
#include "protocols/json.h"

namespace reprise {
namespace {

/// The user's arguments, with those taken out that ours must be merged with.
struct GoRequest {
  fs::path folder;
  Words others;
  Words instrumented;  ///< Patterns of packages.
  std::string flags_for_all;
  std::string flags_for_named;
  std::string linker_flags;
  std::string overlay;
  bool detects_races = false;
};

/// If the word at `index` is go's flag `name`, moves to its last word and returns its value.
std::optional<std::string> take_go_flag(const Words& words, size_t& index, std::string_view name) {
  std::string_view word = words[index];
  if (!word.starts_with('-')) return std::nullopt;
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  if (text_before(word, "=") != name) return std::nullopt;
  if (word != name) return std::string(text_after(word, "="));
  if (++index == words.size()) throw UsageError(fmt::format("-{} needs a value", name));
  return words[index];
}

/// Of two such flags for one package go takes the last, so ours must include the user's.
void take_compiler_flags(GoRequest& request, const std::string& value) {
  if (value.starts_with("all=")) {
    request.flags_for_all = request.flags_for_named = value.substr(4);
  } else if (value.empty() || value.starts_with('-')) {
    request.flags_for_named = value;
  } else {
    throw UsageError("`reprise go` takes -gcflags with no pattern, or with `all=`");
  }
}

void study_go_arguments(const Words& words, GoRequest& request) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (const auto patterns = take_go_flag(words, i, "instrument")) {
      for (const std::string_view one : split_text(*patterns, ','))
        request.instrumented.emplace_back(one);
    } else if (const auto folder = take_go_flag(words, i, "C")) {
      request.folder = *folder;
    } else if (const auto compiler = take_go_flag(words, i, "gcflags")) {
      take_compiler_flags(request, *compiler);
    } else if (const auto linker = take_go_flag(words, i, "ldflags")) {
      request.linker_flags = linker->starts_with('-') ? *linker : text_after(*linker, "=");
    } else if (const auto overlay = take_go_flag(words, i, "overlay")) {
      request.overlay = *overlay;
    } else {
      if (is_any_of(text_before(words[i], "="), {"-race", "--race"})) {
        request.detects_races = !words[i].ends_with("=false");
      }
      request.others.push_back(words[i]);
    }
  }
}

Words ask_go(const GoRequest& request, Words question) {
  question.insert(question.begin(), "go");
  const CommandResult answer = run_command({.command = question, .folder = request.folder});
  if (answer.exit_code != 0) throw UsageError(std::string(trimmed(answer.errors)));
  const std::vector<std::string_view> lines = split_lines(answer.output);
  return {lines.begin(), lines.end()};
}

std::string merged_overlay(const std::string& ours, const GoRequest& request) {
  if (request.overlay.empty()) return ours;
  const std::string theirs = read_text_file(request.folder / request.overlay);
  Words entries;
  for (const std::string* text : {&ours, &theirs}) {
    const Json overlay = Json::parse(*text);
    if (!overlay) throw UsageError(request.overlay + " is not JSON");
    for (const Json& entry : overlay["Replace"]) entries.emplace_back(entry.entry);
  }
  return fmt::format(R"({{"Replace": {{{}}}}})", fmt::join(entries, ","));
}

Words go_compiler_flags(const GoRequest& request, const Words& modules) {
  // The compiler would put atomic operations in line, and so pass their hooks by.
  const std::string calls_atomics = "-d=ssa/intrinsics/off ";
  // Given to the compiler alone, -race makes calls for loads and stores and links no detector.
  const std::string instrumented =
      request.detects_races ? "-d=libfuzzer " : "-race -d=checkptr=0,libfuzzer ";
  Words flags;
  const auto add = [&](const std::string& pattern, const std::string& ours) {
    flags.push_back(fmt::format("-gcflags={}={}{}", pattern, ours, request.flags_for_all));
  };
  add("all", calls_atomics);
  for (const std::string& module : modules) add(module + "/...", instrumented);
  for (const std::string& pattern : request.instrumented) add(pattern, instrumented);
  flags.push_back("-gcflags=" + instrumented + request.flags_for_named);
  add("std", "");
  add("sync/atomic", calls_atomics);
  return flags;
}

}  // namespace

int go_build(const Words& arguments) {
  if (!find_on_path("go")) throw HostError("cannot find go; install Go 1.26 or 1.27");
  const Words given(arguments.begin() + 1, arguments.end());
  GoRequest located;
  study_go_arguments(given, located);
  Words settings =
      ask_go(located, {"env", "GOFLAGS", "GOVERSION", "GOROOT", "GOMODCACHE", "GOOS", "GOARCH"});
  settings.resize(6);
  if (settings[4] != "linux" || settings[5] != "amd64") {
    throw UsageError("a guest runs linux/amd64; unset GOOS and GOARCH");
  }
  const GoOverlay overlay = overlay_for({settings[1], settings[2], settings[3]});

  GoRequest request;
  study_go_arguments(split_shell_words(settings[0]), request);
  request.others.clear();  // Go reads them itself.
  study_go_arguments(given, request);
  const TemporaryFolder scratch;
  const fs::path overlay_file = fs::absolute(scratch.path()) / "overlay.json";
  write_file(overlay_file, bytes_of(merged_overlay(overlay.json, request)));

  // Outside a module, this names the package of the files on the command line.
  const Words modules = ask_go(request, {"list", "-m"});
  Words command = go_compiler_flags(request, modules);
  command.insert(command.begin(), {overlay.root / "bin/go", arguments[0]});
  command.push_back("-overlay=" + overlay_file.string());
  // The linker would refuse the runtime's references to the atomic operations that we rename.
  command.push_back(
      fmt::format("-ldflags={} -s=false -w=false -checklinkname=0 "
                  "-X runtime.repriseLocalModules=main,command-line-arguments,{}",
                  request.linker_flags, fmt::join(modules, ",")));
  command.insert(command.end(), request.others.begin(), request.others.end());
  return Subprocess({.command = command,
                     .environment = {"GOROOT=" + overlay.root.string(), "GOTOOLCHAIN=local"},
                     .folder = request.folder})
      .wait();
}

}  // namespace reprise
