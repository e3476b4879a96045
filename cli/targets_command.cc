#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "guest_images/targets.h"
#include "triage/finding_json.h"

namespace reprise {
namespace {

void print_targets_as_json(const std::vector<BundledTarget>& targets) {
  for (const BundledTarget& target : targets) {
    fmt::print("{{\"name\": {}, \"component\": {}, \"label\": {}}}\n", json_string(target.name),
               json_string(target.component), json_string(target.label));
  }
}

void print_targets_as_table(std::vector<BundledTarget> targets) {
  targets.insert(targets.begin(), {"NAME", "COMPONENT", "LABEL"});
  size_t name_width = 0;
  size_t component_width = 0;
  for (const BundledTarget& target : targets) {
    name_width = std::max(name_width, target.name.size());
    component_width = std::max(component_width, target.component.size());
  }
  for (const BundledTarget& target : targets) {
    fmt::print("{:{}}  {:{}}  {}\n", target.name, name_width, target.component, component_width,
               target.label);
  }
}

}  // namespace

Command targets_command() {
  const auto json = std::make_shared<bool>();
  return {.name = "targets",
          .help = "List the bundled targets, which work as a TARGET by name",
          .arguments = {{"--json", json.get(), "Print one JSON object per target"}},
          .run = [json] {
            if (*json) {
              print_targets_as_json(bundled_targets());
            } else {
              print_targets_as_table(bundled_targets());
            }
            return kExitOk;
          }};
}

}  // namespace reprise
