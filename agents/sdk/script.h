// Scripts, and what a fuzzer registers to play them. The kit's main does the rest.
//
// Each kind of registration is a constant at namespace scope, in any of the fuzzer's files. Its
// `groups` is a list of names with spaces between. It is in force if the list is empty, if the
// program's arguments name no group, or if they name one in the list.
#pragma once

#include <reprise.h>

#include <functional>

#include "text.h"

/// REPRISE_CHECK for an invariant with a name, which the argument --ignore=NAME,... switches off.
#define KIT_CHECK(name, condition, ...) \
  REPRISE_CHECK((condition) || kit::is_excused(name), name ": " __VA_ARGS__)

namespace kit {

/// One line of a script. Arguments count from 0, and only the pattern's <placeholders> count.
class Step {
 public:
  Step(Words arguments, bool in_background)
      : arguments_(std::move(arguments)), in_background_(in_background) {}

  const std::string& operator[](size_t index) const { return arguments_.at(index); }
  int64_t number(size_t index) const;

  /// Runs `rest` now or, if the line ends with "&", after the next line that does not. So an
  /// operation sends its request, and awaits and judges the reply in `rest`.
  void then(std::function<void()> rest) const;

 private:
  Words arguments_;
  bool in_background_;
};

/// The words that may stand for <name> in a pattern, with spaces between and escaped as in a
/// script. If the last is "...", they are examples: the search also makes words of its own.
struct Choice {
  Choice(const char* name, std::string words);
};

/// A pattern is a name followed by fixed words and placeholders: "grant <user> <vm> <0..3> &".
/// <LOW..HIGH> is an integer. A final "&" lets the line overlap with the next (see Step::then).
/// `play` is called only for lines that match.
struct Operation {
  Operation(const char* groups, const char* pattern, void (*play)(const Step&));
};

/// Runs before the snapshot, in the order of the manifest's sources: a place to connect, log in,
/// and warm the services up. The lines of the argument --warm-up=LINES are played after them all.
struct Setup {
  Setup(const char* groups, void (*prepare)());
};

/// `before_failure` is when another KIT_CHECK is about to fail. It is for a deeper fault, such as a
/// restart that lost all state, which would otherwise be reported as each of its symptoms.
enum class When { after_each_step, at_end, before_failure };

/// `check` uses KIT_CHECK. Except before a failure, it never runs while a line is in the
/// background.
struct Invariant {
  Invariant(const char* groups, When when, void (*check)());
};

/// Plays lines as if the input held them: for a Setup, or an operation made of others.
void play(std::string_view lines);

bool in_force(const char* groups);
bool is_ignored(std::string_view invariant);
/// For KIT_CHECK: true if the invariant is ignored, and else runs the checks for before a failure.
bool is_excused(std::string_view invariant);

/// The value of the argument --NAME=VALUE. Not for use before main.
std::string option(const std::string& name, const std::string& fallback = "");

/// Whether the current operation may have run at the same time as another.
bool overlapped();

/// Counts as coverage: the search keeps an input that makes a new pair of an operation and `what`.
/// Give it few values: a status or a state, never an id or a time.
void feature(std::string_view what);

/// Adds a line to the run's output, after the line of the script that is being played.
void note(std::string_view text);

}  // namespace kit
