#pragma once

#include <nlohmann/json.hpp>

#include "campaign/database/findings.h"

/// What a run's report and a campaign's status have in common.
namespace reprise::campaign {

using OrderedJson = nlohmann::ordered_json;

/// With every field, also those that are zero.
OrderedJson json_object(const google::protobuf::Message& message);
OrderedJson json_object(const DistinctFinding& distinct);
OrderedJson json_object(const Run& run);
OrderedJson json_object(const TargetResult& result);

std::string json_text(const OrderedJson& json, int indent = 2);

}  // namespace reprise::campaign
