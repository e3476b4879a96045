#include "cli/campaign/commands.h"
#include "cli/command_line.h"

int main(int argc, char** argv) {
  using namespace reprise::campaign;
  return reprise::run_command_line({auto_command(), campaign_command()}, argc, argv);
}
