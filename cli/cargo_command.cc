#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "cli/commands.h"
#include "guest_images/toolchain/cargo.h"

namespace reprise {
namespace {

constexpr char kCargoUsage[] =
    R"(Builds Rust programs for a guest, and prints their paths.
Usage: reprise cargo build [--instrument CRATE,...] [OPTION OF `cargo build`]...
       reprise cargo test --no-run [--instrument CRATE,...] [OPTION OF `cargo test`]...

  --instrument CRATE,...  Dependencies to instrument beside the local crates, or `all`
  --profile NAME          The profile to start from; by default `release`
)";

int run_cargo(const Words& words) {
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    fmt::print("{}", kCargoUsage);
    return kExitOk;
  }
  if (words.empty() || (words[0] != "build" && words[0] != "test")) {
    throw UsageError("`reprise cargo` has `build` and `test --no-run`; see `reprise cargo --help`");
  }
  const bool builds_tests = words[0] == "test";
  if (builds_tests && std::ranges::count(words, "--no-run") == 0) {
    throw UsageError(
        "`reprise cargo test` only builds, and needs --no-run. Then run `reprise test -o DIR -- "
        "PROGRAM`");
  }
  const CargoResult result =
      cargo_build({.arguments = {words.begin() + 1, words.end()}, .builds_tests = builds_tests});
  if (result.exit_code != 0) return kExitFailure;
  for (const fs::path& program : result.programs) fmt::print("{}\n", program.native());
  return kExitOk;
}

}  // namespace

Command cargo_command() {
  const auto words = std::make_shared<Words>();
  return {.name = "cargo",
          .help = "Build Rust for a guest: `reprise cargo build` and `reprise cargo test --no-run`",
          .run = [=] { return run_cargo(*words); },
          .raw_arguments = words.get()};
}

}  // namespace reprise
