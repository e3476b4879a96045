#include "guest_images/program_target.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "binary/go_program.h"
#include "guest_images/contents/instrumented.h"
#include "guest_images/contents/workloads.h"
#include "guest_images/manifest/libfuzzer_options.h"
#include "model/shell_words.h"
#include "protocols/json.h"

namespace reprise {
namespace {

bool has_input_name(std::string_view word) { return contains(word, "@@"); }

constexpr std::string_view kNoInput = " < /dev/null";
constexpr uint64_t kTestTimeoutNs = 10'000'000'000;

bool is_plain_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

/// `go test` runs a test in its package's folder, and `go test -c` leaves the program there.
void add_go_test_data(const fs::path& program, Manifest& manifest) {
  for (const fs::path& folder : {program.parent_path() / "testdata", fs::path("testdata")}) {
    std::error_code unreadable;
    if (!fs::is_directory(folder, unreadable)) continue;
    manifest.image.files.push_back({fs::absolute(folder), "/testdata"});
    return;
  }
}

Manifest manifest_with_arguments(const fs::path& program, Words arguments, bool is_harness) {
  const std::string name = program.filename();
  const std::string guest_path = "/usr/local/bin/" + name;
  Manifest manifest{.file = program,
                    .settings = {.name = name, .component = name},
                    .image = {.files = {{program, guest_path}}},
                    .harness = {.name = "harness"}};
  for (const std::string& word : arguments) {
    const fs::path file = word.starts_with('-') ? text_after(word, "=") : word;
    if (starts_with_any(file.native(), {"/dev/", "/proc/"}) || !is_plain_file(file)) continue;
    // The command runs in the guest's root folder.
    manifest.image.files.push_back({file, ("/" / file).lexically_normal()});
  }
  if (build_of(read_file(program)) == Build::go_test) add_go_test_data(program, manifest);
  arguments.insert(arguments.begin(), guest_path);
  if (is_harness) {
    std::erase(arguments, "@@");
    manifest.harness.command = std::move(arguments);
  } else {
    std::string list;
    for (const std::string& word : arguments) list += (list.empty() ? "" : ",") + json_quote(word);
    manifest.input_json = R"({"command":[)" + list + "]}";
  }
  apply_options_file(program, manifest);
  return manifest;
}

}  // namespace

Manifest manifest_for_program(const fs::path& program, const std::string& fuzz_target) {
  const Bytes contents = read_file(program);
  const Build build = build_of(contents);
  if (build != Build::go_test && fuzz_target.empty()) {
    const bool has_own_main = build == Build::own_main || build == Build::go;
    return manifest_with_arguments(program, {}, !has_own_main || is_workload(contents));
  }
  if (build != Build::go_test) {
    throw UsageError(program.string() +
                     " has no fuzz targets: `reprise go test -c` did not build it");
  }
  if (!fuzz_target.starts_with("Fuzz") ||
      !has_go_function(ElfFile(contents, program), fuzz_target)) {
    throw UsageError(fmt::format(
        "name a fuzz target of {0}, as in {0}:FuzzName; `{0} -test.list Fuzz` lists them",
        program.native()));
  }
  Manifest manifest = manifest_with_arguments(program, {"-test.run=^" + fuzz_target + "$"}, true);
  manifest.settings.name += ":" + fuzz_target;
  return manifest;
}

std::optional<Manifest> manifest_for_command_line(const std::string& line) {
  if (!has_input_name(line) && !line.ends_with(kNoInput)) return std::nullopt;
  Words words = split_shell_words(line);
  if (words.size() < 2 || !is_plain_file(words[0])) return std::nullopt;
  if (line.ends_with(kNoInput) && words.size() > 2) {
    Manifest manifest =
        manifest_with_arguments(words[0], {words.begin() + 1, words.end() - 2}, true);
    manifest.settings.take_no_input();
    manifest.settings.timeout_ns = kTestTimeoutNs;
    return manifest;
  }
  if (words.back() == "@@" && words[words.size() - 2] == "<") words.resize(words.size() - 2);
  return manifest_with_arguments(words[0], {words.begin() + 1, words.end()},
                                 build_of(read_file(words[0])) == Build::harness);
}

std::string target_of_command(Words command) {
  const bool reads_file = std::ranges::any_of(command, has_input_name);
  command[0] = fs::absolute(command[0]).lexically_normal();
  std::string line;
  for (const std::string& word : command) {
    const bool is_bare = !word.empty() && word.find_first_of(" \t\n'\"\\#") == kNowhere;
    line += (is_bare ? word : "'" + replaced(word, "'", R"('\'')") + "'") + " ";
  }
  line.pop_back();
  return reads_file || line.ends_with(kNoInput) ? line : line + " < @@";
}

}  // namespace reprise
