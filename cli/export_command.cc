#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "triage/stored_finding.h"

namespace reprise {
namespace {

struct ExportArguments {
  std::string finding;
  std::string output;
};

int export_finding(const ExportArguments& arguments) {
  if (fs::is_directory(arguments.output)) {
    throw UsageError(arguments.output + ": is a folder; -o names the file to write");
  }
  StoredFinding(arguments.finding).export_to(arguments.output);
  log_info("wrote {0}; `reprise replay {0}` needs nothing else", arguments.output);
  return kExitOk;
}

}  // namespace

Command export_command() {
  const auto arguments = std::make_shared<ExportArguments>();
  return {"export",
          "Pack a finding and its snapshot into one file that replays anywhere",
          {{"FINDING", &arguments->finding, "A finding's folder", true},
           {"-o,--output", &arguments->output, "The file to write", true}},
          [arguments] { return export_finding(*arguments); }};
}

}  // namespace reprise
