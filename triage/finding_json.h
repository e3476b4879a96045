#pragma once

#include "model/finding.h"
#include "model/target_settings.h"
#include "triage/classification.h"
#include "triage/timeline.h"

namespace reprise {

/// The text of finding.json; docs/findings.md lists its fields.
std::string finding_json(const Finding& finding, const Diagnosis& diagnosis,
                         const Classification& classification, const Timeline& timeline,
                         const TargetSettings& target);

/// `text` as a JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace reprise
