#include <unistd.h>

#include <memory>

#include "base/error.h"
#include "base/resources.h"
#include "cli/commands.h"

namespace reprise {
namespace {

[[noreturn]] void become_campaign_program(std::string name, std::vector<std::string> arguments) {
  std::string program = own_executable().parent_path() / "reprise-campaign";
  std::vector<char*> pointers = {program.data(), name.data()};
  for (std::string& word : arguments) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  ::execv(program.c_str(), pointers.data());
  throw_errno("cannot run " + program);
}

Command handed_over_command(const std::string& name, std::string help) {
  const auto arguments = std::make_shared<std::vector<std::string>>();
  return {.name = name,
          .help = std::move(help),
          .run = [=]() -> int { become_campaign_program(name, *arguments); },
          .raw_arguments = arguments.get()};
}

}  // namespace

Command auto_command() {
  return handed_over_command("auto", "Fuzz a C or C++ repository with no harness written");
}

Command campaign_command() {
  return handed_over_command("campaign", "Nightly runs, on one host or a fleet");
}

}  // namespace reprise
