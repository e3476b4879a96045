#pragma once

#include "model/pages/wording.h"
#include "report/report.h"

namespace reprise {

// The wording that the formats of a report share.

/// "2025-03-01".
inline std::string date_of(const std::string& time) { return time.substr(0, time.find('T')); }

/// "1,234", "2.5", "0.04".
std::string rate_text(double per_second);
/// "45 s", "2 min 5 s", "4 h 0 min".
std::string duration_text(uint64_t seconds);
/// "12.5 µs", "3.20 ms".
std::string virtual_time_text(uint64_t ns);
/// "91.2%"; never rounded up to a goal that it misses.
std::string percent_text(const Covered& share);
/// "91.2% (187 of 205)", or "not measured".
std::string share_text(const Covered& share);

std::string_view status_name(FindingStatus status);
/// A name that it does not know counts as `unverified`.
FindingStatus status_named(std::string_view name);

/// "real", "reference" or "unlabelled".
std::string label_word(const TargetIdentity& target);
/// That, and what it means.
std::string label_sentence(const TargetIdentity& target);
/// "3 open findings, 1 of them new; 1 fixed".
std::string outcome_sentence(const Report& report);
/// How the coverage was measured, and how far to trust it.
std::string coverage_sentence(const CodeCoverage& coverage);
/// "lines: 91.2% (187 of 205), and the goal is 90%".
std::string goal_sentence(const Goal& goal);
/// "CWE-416, use after free"; empty if it has none.
std::string cwe_text(const Classification& classification);
/// "12 days old, due 2025-03-08"; empty unless it is open.
std::string deadline_text(const ReportedFinding& finding);

}  // namespace reprise
