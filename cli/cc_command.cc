#include <unistd.h>

#include <csignal>
#include <memory>

#include "base/error.h"
#include "cli/commands.h"
#include "guest_images/toolchain/compiler.h"

namespace reprise {
namespace {

/// Becomes clang, so that standard input, signals and the exit code need no passing on.
[[noreturn]] void become_clang(Language language, const std::vector<std::string>& arguments) {
  std::string clang = find_clang(language);
  std::vector<std::string> words = instrumented_arguments(arguments);
  std::vector<char*> pointers = {clang.data()};
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  ::execv(clang.c_str(), pointers.data());
  throw_errno("cannot run " + clang);
}

Command compiler_command(std::string name, std::string help, Language language) {
  const auto arguments = std::make_shared<std::vector<std::string>>();
  return {.name = std::move(name),
          .help = std::move(help),
          .run = [=]() -> int { become_clang(language, *arguments); },
          .raw_arguments = arguments.get()};
}

}  // namespace

Command cc_command() {
  return compiler_command("cc", "Build C for a guest; takes clang's arguments", Language::c);
}

Command cxx_command() {
  return compiler_command("c++", "Build C++ for a guest; takes clang++'s arguments", Language::cxx);
}

}  // namespace reprise
