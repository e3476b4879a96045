#pragma once

#include "triage/diagnosis.h"

namespace reprise {

/// How much a fault matters. docs/reports.md has the rules.
struct Classification {
  std::string category;  ///< "crash", "hang", "memory" or "logic".
  std::string severity;  ///< "P0", the most urgent, to "P3".
  std::string cwe;       ///< "CWE-416"; empty where none fits.
  std::string reason;    ///< Why it has this severity, as a phrase.
};

/// What a fault was seen to need besides its input.
struct Circumstances {
  bool schedule = false;
  bool faults = false;
};

Classification classify(const Diagnosis& diagnosis, const Outcome& outcome, Symbolizer& symbolizer,
                        Circumstances needs = {});

/// A few words for one of the CWEs that `classify` gives; else empty.
std::string_view cwe_title(std::string_view cwe);

/// Whether `kind` is a bad load or store. Which of them one stray pointer gives depends on where it
/// lands.
bool is_bad_access(std::string_view kind);

}  // namespace reprise
