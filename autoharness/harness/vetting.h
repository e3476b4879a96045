#pragma once

#include "autoharness/analysis/lifecycle.h"
#include "autoharness/harness/trial.h"

namespace reprise::source {

/// A harness on its way to becoming a target.
struct Prospect {
  const facts::Function* function = nullptr;
  std::string name;
  std::string text;  ///< Of the harness that passed; empty if none has.
  bool is_from_model = false;
  /// It was dropped for undefined arithmetic that the library does on nearly every input.
  bool trips_ubsan = false;
  Words notes;
};

/// The unit for a harness of `function`, which is compiled much as the function's own is.
facts::Unit harness_unit(const Program& program, const facts::Function& function,
                         const std::string& stem);

/// Compiles harnesses, and tries them in a guest.
class Vetting {
 public:
  Vetting(const Lifecycles& lifecycles, const Toolchain& toolchain, std::string accel)
      : lifecycles_(lifecycles), toolchain_(toolchain), accel_(std::move(accel)) {}

  /// Gives each prospect without a text the boldest harness from types that misuses nothing, or a
  /// note that says why there is none. One that fails on a bug of the library's is kept.
  void write_from_types(std::vector<Prospect>& prospects, const Words& seeds) const;

  /// For each text, which is a harness for the prospect of the same index: what is wrong with it,
  /// in the compiler's or the guest's words, or nothing. Empty texts are passed over.
  Words objections(std::vector<Prospect>& prospects, const Words& texts, const Words& seeds) const;

 private:
  struct Version;

  void build(std::vector<Version>& versions, const std::vector<Prospect>& prospects) const;
  void try_out(std::vector<Version>& versions, const Trial::Inputs& inputs_by_prospect,
               bool explores) const;
  std::vector<Version> versions_of(const Prospect& prospect, size_t index, unsigned base,
                                   const std::vector<unsigned>& cautions) const;
  static const TrialFailure* misuse_in(const Version& version, const std::vector<Version>& others);

  const Lifecycles& lifecycles_;
  const Toolchain& toolchain_;
  std::string accel_;
};

}  // namespace reprise::source
