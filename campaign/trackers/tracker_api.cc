#include "campaign/trackers/tracker_api.h"

namespace reprise {

std::string markdown_block(const std::string& text) {
  std::string fence = "```";
  while (text.find(fence) != std::string::npos) fence += fence;
  return fence + "\n" + text + "\n" + fence;
}

}  // namespace reprise
