#pragma once

#include <map>

#include "model/outcome.h"
#include "model/testcase.h"

namespace reprise {

/// Tells a goroutine that has missed its signal to stop from a worker that no test shuts down.
///
/// Both wait to receive when the tests have passed, and the run only prints their names. One that
/// every run leaves behind is taken for a worker. Any other is a deadlock, in a run whose input,
/// which a test has no other use for, is its name.
class Leftovers {
 public:
  /// Takes a run of a test that passed. Returns test cases that should fail, each only once.
  std::vector<Testcase> add_run(const Testcase& testcase, const Outcome& outcome);

 private:
  /// With the test case that first left it behind; empty once that has been returned.
  std::map<std::string, std::optional<Testcase>, std::less<>> seen_;
  bool has_run_ = false;
};

}  // namespace reprise
