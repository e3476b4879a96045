#pragma once

#include "model/finding.h"
#include "triage/diagnosis.h"

namespace reprise {

/// Names a fault across builds.
struct Fingerprint {
  /// The signature with each line counted from the start of its function, so that only an edit of
  /// that function changes it: "abort|parse+12|".
  std::string text;
  /// The source line at fault, for when the function was edited. Empty if it is not at hand.
  std::string source_line;
};

Fingerprint fingerprint_of(const Diagnosis& diagnosis, const FaultIdentity& identity);

enum class Likeness {
  none,
  same_function,  ///< The same kind of fault there, but on another line.
  same,
};

/// All bad loads and stores count as one kind.
Likeness likeness(const Fingerprint& first, const Fingerprint& second);

}  // namespace reprise
