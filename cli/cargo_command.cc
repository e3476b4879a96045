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

  --instrument CRATE,...  Dependencies to instrument beside the local crates, or `all`
  --profile NAME          The profile to start from; by default `release`
)";

int run_cargo(const Words& words) {
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    fmt::print("{}", kCargoUsage);
    return kExitOk;
  }
  if (words.empty() || words[0] != "build") {
    throw UsageError("`reprise cargo` has one subcommand, `build`; see `reprise cargo --help`");
  }
  const CargoResult result = cargo_build({.arguments = {words.begin() + 1, words.end()}});
  if (result.exit_code != 0) return kExitFailure;
  for (const fs::path& program : result.programs) fmt::print("{}\n", program.native());
  return kExitOk;
}

}  // namespace

Command cargo_command() {
  const auto words = std::make_shared<Words>();
  return {.name = "cargo",
          .help = "Build Rust for a guest: `reprise cargo build` takes cargo's arguments",
          .run = [=] { return run_cargo(*words); },
          .raw_arguments = words.get()};
}

}  // namespace reprise
