// Tells apart the causes of one failed check, in a harness that plays scripts.
//
// A check's site says what is wrong, and not who did it. So the script is cut to the fewest lines
// that still fail there, and the cause is named after the operation that broke things:
//
// - the last one, however the state that it needs came about;
// - the one before, if the last only reports a reply as wrong, and runs no code that it does not
//   also run in passing scripts;
// - those that overlap, if they must. Two races that share an operation are one cause;
// - none, if the failure needs an injected fault, since that strikes whichever is under way.
#pragma once

#include <functional>

#include "model/executor.h"
#include "protocols/models/script_grammar.h"
#include "triage/diagnosis.h"

namespace reprise {

struct Blame {
  std::string cause;  ///< "refund", "delete & start", "a fault".
  std::string line;   ///< The line that is blamed, as written. Empty if none is.
  Testcase testcase;  ///< The smallest that was seen to fail in the same way.
  Outcome outcome;
};

struct BlameHooks {
  const ScriptGrammar& grammar;
  Executor& executor;
  std::function<Diagnosis(const Outcome&)> diagnose;
  /// A known cause ends the work early, often before any run.
  std::function<bool(const std::string& cause)> is_known;
};

/// `outcome` is that of `testcase`, and is a finding.
Blame blame_script(const Testcase& testcase, const Outcome& outcome, const BlameHooks& hooks);

bool is_same_cause(std::string_view one, std::string_view other);

/// The line that the harness was playing when the run ended. Empty if it had played them all.
std::string line_under_way(const Testcase& testcase, const Outcome& outcome);

}  // namespace reprise
