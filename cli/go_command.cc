#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "guest_images/toolchain/go.h"

namespace reprise {
namespace {

constexpr char kGoUsage[] =
    R"(Builds Go programs and tests for a guest.
Usage: reprise go build [--instrument PATTERN,...] [ARGUMENT OF `go build`]...
       reprise go test -c [--instrument PATTERN,...] [ARGUMENT OF `go test`]...

  --instrument PATTERN,...  Packages to instrument beside those of your own modules, or `all`
)";

int run_go(Words words) {
  const auto has = [&](std::initializer_list<std::string_view> spellings) {
    return std::ranges::any_of(words, [&](const auto& word) { return is_any_of(word, spellings); });
  };
  if (has({"--help", "-help", "-h"})) {
    fmt::print("{}", kGoUsage);
    return kExitOk;
  }
  if (words.size() > 2 && words[0] == "-C") std::rotate(&words[0], &words[2], &words[2] + 1);
  if (words.empty() || !is_any_of(words[0], {"build", "test"})) {
    throw UsageError("`reprise go` has `build` and `test -c`; see `reprise go --help`");
  }
  if (words[0] == "test" && !has({"-c", "--c", "-c=true"})) {
    throw UsageError(
        "`reprise go test` only builds, and needs -c. Then run `reprise test -o DIR -- PROGRAM`");
  }
  return go_build(words) == 0 ? kExitOk : kExitFailure;
}

}  // namespace

Command go_command() {
  const auto words = std::make_shared<Words>();
  return {.name = "go",
          .help = "Build Go for a guest: `reprise go build` and `reprise go test -c`",
          .run = [=] { return run_go(*words); },
          .raw_arguments = words.get()};
}

}  // namespace reprise
