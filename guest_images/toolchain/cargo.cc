#include "guest_images/toolchain/cargo.h"

#include <fcntl.h>

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/resources.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "guest_images/contents/archives.h"
#include "guest_images/toolchain/rust_hooks.h"
#include "guest_images/toolchain/tokio.h"
#include "model/words.h"
#include "protocols/json.h"

namespace reprise {
namespace {

constexpr char kRustTarget[] = "x86_64-unknown-linux-gnu";

/// The user's arguments, sorted by who needs them.
struct CargoRequest {
  Words for_build;
  Words selection;  ///< Those of `for_build` that say which packages are meant.
  Words instrumented;
  std::string base_profile = "release";
};

/// If the word at `index` is option `name`, in any of cargo's spellings, moves to its last word and
/// returns its value.
std::optional<std::string> take_option(const Words& words, size_t& index, const std::string& name) {
  const std::string& word = words[index];
  if (word == name) {
    if (++index == words.size()) throw UsageError(name + " needs a value");
    return words[index];
  }
  if (word.starts_with(name + "=")) return word.substr(name.size() + 1);
  if (name.size() == 2 && word.starts_with(name)) return word.substr(2);
  return std::nullopt;
}

void add_instrumented(CargoRequest& request, const std::string& list) {
  for (const std::string_view written : split_text(list, ',')) {
    std::string& name = request.instrumented.emplace_back(written);
    std::ranges::replace(name, '-', '_');
  }
}

CargoRequest study_cargo_arguments(const Words& words) {
  CargoRequest request;
  const auto select = [&](const std::string& argument) {
    request.selection.push_back(argument);
    request.for_build.push_back(argument);
  };
  for (size_t i = 0; i < words.size(); ++i) {
    if (const auto crates = take_option(words, i, "--instrument")) {
      add_instrumented(request, *crates);
    } else if (const auto profile = take_option(words, i, "--profile")) {
      if (*profile != "reprise") request.base_profile = *profile;
    } else if (const auto target = take_option(words, i, "--target")) {
      if (*target != kRustTarget) {
        throw UsageError(fmt::format("a guest runs {}; leave --target out", kRustTarget));
      }
    } else if (take_option(words, i, "--message-format")) {
      throw UsageError("`reprise cargo` reads cargo's messages; leave --message-format out");
    } else if (const auto manifest = take_option(words, i, "--manifest-path")) {
      select("--manifest-path=" + *manifest);
    } else if (const auto package = take_option(words, i, "--package")) {
      select("--package=" + *package);
    } else if (const auto short_package = take_option(words, i, "-p")) {
      select("--package=" + *short_package);
    } else if (words[i] == "--locked" || words[i] == "--offline" || words[i] == "--frozen") {
      select(words[i]);
    } else if (words[i] != "--release" && words[i] != "-r") {
      request.for_build.push_back(words[i]);
    }
  }
  return request;
}

std::string find_cargo() {
  if (const std::optional<fs::path> path = find_on_path("cargo")) return *path;
  throw HostError("cannot find cargo; install Rust 1.80 or later (in Debian 12, cargo-web)");
}

/// If cargo cannot tell, the build fails too, and says why.
bool is_cargo_fuzz_package(const CargoRequest& request, const fs::path& folder) {
  Words command = {find_cargo(),     "tree",          "--depth=1",
                   "--edges=normal", "--prefix=none", std::string("--target=") + kRustTarget};
  command.insert(command.end(), request.selection.begin(), request.selection.end());
  const CommandResult tree = run_command({.command = command, .folder = folder});
  return tree.output.find("\nlibfuzzer-sys v") != std::string::npos;
}

/// What agents/rust/rustc_wrapper.sh and libfuzzer-sys's build script read.
Words cargo_environment(const CargoRequest& request, bool is_fuzz_package) {
  const fs::path resources = resource_folder();
  const fs::path wrapper = resources / "rustc_wrapper.sh";
  ContentKey runtime;
  for (const char* name :
       {"link_flags", "libreprise_hooks.a", "libreprise_main.a", "libreprise_rust.a"}) {
    runtime.add(read_file(resources / name));
  }
  ContentKey additions;
  additions.add(read_file(wrapper));
  visit_folder(resources / "tokio", [&](const std::string& /*path*/, const FileEntry& entry) {
    additions.add(entry.contents);
  });
  Words environment = {"RUSTC_WRAPPER=" + wrapper.string(),
                       "REPRISE_RUST_WRAPPER=" + additions.hex(),
                       "REPRISE_RUST_RUNTIME=" + runtime.hex(),
                       "CUSTOM_LIBFUZZER_PATH=" + (resources / "libreprise_empty.a").string(),
                       "CUSTOM_LIBFUZZER_STD_CXX=none"};
  if (is_fuzz_package) environment.emplace_back("REPRISE_RUST_FUZZ=1");
  for (const std::string& name : request.instrumented) {
    environment.push_back(name == "all" ? "REPRISE_RUST_ALL=1"
                                        : "REPRISE_RUST_CRATE_" + name + "=1");
  }
  return environment;
}

/// A profile of our own keeps these builds apart from the project's others.
Words cargo_command_line(const CargoRequest& request, bool builds_tests) {
  // With --target, cargo builds build scripts and macros apart, and they stay plain.
  Words command = {find_cargo(), builds_tests ? "test" : "build",
                   std::string("--target=") + kRustTarget, "--profile=reprise",
                   "--message-format=json-render-diagnostics"};
  // A panic that aborts cannot be caught, and leaves its stack as it was.
  // Tests always unwind, since some are meant to panic.
  for (const std::string& setting :
       Words{"inherits=" + json_quote(request.base_profile),
             builds_tests ? "panic='unwind'" : "panic='abort'", "lto=false", "strip='none'"}) {
    command.push_back("--config=profile.reprise." + setting);
  }
  command.insert(command.end(), request.for_build.begin(), request.for_build.end());
  return command;
}

/// Runs a command whose standard error is ours.
CommandResult run_with_progress(SpawnOptions options) {
  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / "output";
  const Fd output(::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!output) throw_errno("cannot create " + file.string());
  options.output_fd = output.get();
  const int exit_code = Subprocess(options).wait();
  return {.exit_code = exit_code, .output = read_text_file(file)};
}

/// What cargo says that it built.
struct Artifacts {
  std::vector<fs::path> programs;
  std::vector<fs::path> tests;  ///< Those of `programs` that run tests.
  std::vector<fs::path> plain_crates;
};

Artifacts read_artifacts(std::string_view messages, const Words& instrumented) {
  Artifacts artifacts;
  Words unmatched = instrumented;
  std::erase(unmatched, "all");
  for (const std::string_view line : split_text(messages, '\n')) {
    const Json message = Json::parse(line);
    const Json& target = message["target"];
    if (message["reason"].text != "compiler-artifact" ||
        target["kind"].at(0).text == "custom-build")
      continue;
    std::erase(unmatched, target["name"].text);
    const bool is_local = message["package_id"].text.starts_with("path+");
    if (!is_local && std::ranges::count(instrumented, target["name"].text) == 0) {
      artifacts.plain_crates.push_back(fs::path(message["manifest_path"].text).parent_path());
    }
    const Json& program = message["executable"];
    if (program.kind == Json::Kind::string) artifacts.programs.emplace_back(program.text);
    if (message["profile"]["test"].is_true()) artifacts.tests.emplace_back(program.text);
    if (target["name"].text == "tokio" && program.kind != Json::Kind::string) {
      check_tokio(message["package_id"].text, message["filenames"].at(0).text);
    }
  }
  if (!unmatched.empty()) {
    throw UsageError("--instrument names `" + unmatched[0] + "`, and this build has no such crate");
  }
  return artifacts;
}

}  // namespace

CargoResult cargo_build(const CargoOptions& options) {
  CargoRequest request = study_cargo_arguments(options.arguments);
  const bool is_fuzz_package = is_cargo_fuzz_package(request, options.folder);
  // As in `cargo fuzz`: the code under test may well come from a registry.
  if (is_fuzz_package && request.instrumented.empty()) request.instrumented = {"all"};

  const SpawnOptions cargo{.command = cargo_command_line(request, options.builds_tests),
                           .environment = cargo_environment(request, is_fuzz_package),
                           .folder = options.folder};
  const CommandResult done = options.shows_progress ? run_with_progress(cargo) : run_command(cargo);
  if (done.exit_code != 0) return {.exit_code = done.exit_code, .errors = done.errors};

  const Artifacts artifacts = read_artifacts(done.output, request.instrumented);
  if (std::ranges::count(request.instrumented, "all") == 0) {
    for (const fs::path& program : artifacts.programs) {
      remove_foreign_hooks(program, artifacts.plain_crates);
    }
  }
  return {.programs = options.builds_tests ? artifacts.tests : artifacts.programs};
}

fs::path cargo_build_cached(const BuildRecipe& recipe) {
  const fs::path manifest = fs::canonical(recipe.cargo_manifest);
  const std::string name = fs::path(recipe.output).filename();
  // Builds with other flags would overwrite each other's programs.
  ContentKey key;
  key.add(manifest.native()).add("tokio's tasks are ordered");
  for (const std::string& flag : recipe.flags) key.add(flag);
  const fs::path target_folder = cache_folder() / "cargo" / key.hex();
  if (!fs::exists(target_folder)) log_info("building {} with cargo", name);

  Words arguments = {"--manifest-path", manifest, "--target-dir", target_folder, "--bin", name};
  arguments.insert(arguments.end(), recipe.flags.begin(), recipe.flags.end());
  const CargoResult result = cargo_build(
      {.arguments = arguments, .folder = manifest.parent_path(), .shows_progress = false});
  const auto program = std::ranges::find(result.programs, fs::path(name), &fs::path::filename);
  if (result.exit_code != 0 || program == result.programs.end()) {
    throw UsageError(fmt::format("cannot build {}:\n{}", name, last_lines(result.errors, 60)));
  }
  return *program;
}

}  // namespace reprise
