#pragma once

#include <fmt/core.h>

#include <set>

#include "autoharness/source_facts.pb.h"
#include "autoharness/text.h"

namespace reprise::source {

/// Names the arrays and values whose size a harness had to guess. A sanitizer's report that names
/// one is the harness's fault.
inline constexpr std::string_view kGuessPrefix = "guessed_";

/// The text of a harness as it is written. Its body runs several *rounds* on each input, which
/// differ in flags, capacities and the like. So the input stays a plain document, and a seed stays
/// valid.
class HarnessCode {
 public:
  explicit HarnessCode(bool is_cxx) : is_cxx_(is_cxx) {}

  bool is_cxx() const { return is_cxx_; }
  std::string null() const { return is_cxx_ ? "nullptr" : "NULL"; }

  /// A variable's name that is new, and like `hint`.
  std::string name(std::string_view hint, std::string_view prefix = "the_");

  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add_line(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Starts a block, which `unwind` ends.
  void open(const std::string& head);
  /// A statement for `unwind` to write, last first.
  void defer(std::string statement) { deferred_.push_back(std::move(statement)); }
  size_t mark() const { return deferred_.size(); }
  void unwind(size_t mark);

  /// Declares a variable that is all zeros, or as its constructor leaves it.
  void declare(const facts::Type& type, const std::string& name);

  /// An expression that takes each of `values` in some round.
  std::string choice(const Words& values);

  void include(const std::string& header);
  void define(const std::string& text) { definitions_ += text + "\n"; }

  std::string finish(std::string_view subject, bool skips_empty_input);

  /// Takes back the last deferred statement, if it names `word`.
  void cancel(const std::string& word) {
    if (!deferred_.empty() && contains(deferred_.back(), word)) deferred_.pop_back();
  }

 private:
  void add_line(const std::string& text);

  bool is_cxx_;
  Words includes_;
  std::string definitions_;
  std::string body_;
  Words deferred_;
  std::set<std::string> names_;
  size_t depth_ = 1;
  size_t rounds_ = 1;
  size_t stride_ = 0;
};

/// A type as it may stand before a variable's name.
std::string type_text(const facts::Type& type);

}  // namespace reprise::source
