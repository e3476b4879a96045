#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <optional>

#include "autoharness/steps.h"
#include "autoharness/tree.h"
#include "base/error.h"
#include "base/subprocess.h"

namespace reprise::source {

/// Sets an environment variable until the end of a test.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    ::setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { before_ ? ::setenv(name_, before_->c_str(), 1) : ::unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// A repository named "sample" and a work folder, side by side in a temporary folder.
class RepositoryTest : public testing::Test {
 protected:
  void add_files(const std::map<std::string, std::string>& files) const {
    for (const auto& [name, text] : files) write_file(repository_ / name, bytes_of(text), 0755);
  }

  void copy_sample(const std::string& name) const {
    fs::copy(fs::path(REPRISE_SOURCE_DIR) / "tests/campaign/repositories" / name, repository_,
             fs::copy_options::recursive);
  }

  proto::Checkout check_out_sample(const std::string& revision = "") const {
    proto::SourceLocation location;
    location.set_url(repository_);
    location.set_revision(revision);
    return check_out(work_, location);
  }

  proto::SourceAnalysis analyse() const {
    return analyse_source(work_, check_out_sample(), options_);
  }

  static Words names_in(const proto::SourceAnalysis& analysis) {
    Words names;
    for (const proto::RankedFunction& function : analysis.functions())
      names.push_back(function.name());
    return names;
  }

  /// The message of the UsageError that `step` throws.
  template <typename Step>
  static std::string refusal_of(const Step& step) {
    try {
      step();
    } catch (const UsageError& error) {
      return error.what();
    }
    return "no refusal";
  }

  TemporaryFolder folder_;
  fs::path repository_ = folder_.path() / "sample";
  fs::path work_ = folder_.path() / "work";
  proto::SourceOptions options_;
};

}  // namespace reprise::source
