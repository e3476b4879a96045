#include "model/workload.h"

#include "protocols/json.h"

namespace reprise {

Workload Workload::for_driver(std::string input_table) {
  const Kind kind = Json::parse(input_table)["command"] ? command : conversation;
  return {kind, std::move(input_table)};
}

}  // namespace reprise
