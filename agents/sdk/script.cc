#include "script.h"

#include <err.h>
#include <reprise.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "agents/abi/records.h"

/// Tells `reprise fuzz` that this harness answers the input "help" with its grammar.
__attribute__((used, retain, section(".reprise.script"))) const char kit_script_marker = 1;

namespace kit {
namespace {

constexpr size_t kMaxBackgroundLines = 3;

struct ChoiceEntry {
  std::string name;
  std::string written;
  Words words;
};

struct OperationEntry {
  const char* groups;
  const char* written;
  Words pattern;
  bool may_overlap;
  void (*play)(const Step&);
};

struct Hook {
  const char* groups;
  void (*run)();
};

struct Deferred {
  std::string operation;
  std::function<void()> rest;
};

struct Player {
  Words groups;
  Words options;
  std::vector<ChoiceEntry> choices;
  std::vector<OperationEntry> operations;
  std::vector<Hook> setups, checks[3];  ///< By When.

  std::string operation;
  std::vector<Deferred> background;
  bool overlapped = false;
  bool in_run = false;
  bool is_failing = false;
};

/// Registrations run before main, in no fixed order with this file's own.
Player& player() {
  static Player instance;
  return instance;
}

/// `reprise fuzz` looks for this name on a failure's stack: the state is then wrong, not one reply.
void check_invariants(When when) {
  for (const Hook& hook : player().checks[static_cast<int>(when)]) {
    if (in_force(hook.groups)) hook.run();
  }
}

/// Takes out the operations that the TARGET's `without` names.
void drop_operations() {
  const char* names = getenv("REPRISE_WITHOUT");
  for (const std::string& name : split(names != nullptr ? names : "", '+')) {
    const auto is_named = [&](const OperationEntry& operation) {
      return (operation.written + std::string(" ")).starts_with(name + ' ');
    };
    if (std::erase_if(player().operations, is_named) == 0) {
      errx(1, "without=%s names no operation; the input `help` lists them", name.c_str());
    }
  }
}

bool fits(const std::string& placeholder, const std::string& word) {
  int64_t low = 0;
  int64_t high = 0;
  if (sscanf(placeholder.c_str(), "<%" SCNd64 "..%" SCNd64, &low, &high) == 2) {
    char* end = nullptr;
    const int64_t value = strtoll(word.c_str(), &end, 10);
    return *end == '\0' && value >= low && value <= high;
  }
  for (const ChoiceEntry& choice : player().choices) {
    if (choice.name != placeholder) continue;
    for (const std::string& allowed : choice.words) {
      if (allowed == word || allowed == "...") return true;
    }
  }
  return false;
}

bool matches(const Words& pattern, const Words& words, Words& arguments) {
  if (pattern.size() != words.size()) return false;
  arguments.clear();
  for (size_t i = 0; i < words.size(); ++i) {
    const bool is_placeholder = pattern[i].starts_with('<');
    if (is_placeholder ? !fits(pattern[i], words[i]) : pattern[i] != words[i]) return false;
    if (is_placeholder) arguments.push_back(unescape(words[i]));
  }
  return true;
}

void tell_grammar() {
  std::string grammar;
  for (const ChoiceEntry& choice : player().choices) {
    grammar += choice.name + " = " + choice.written + "\n";
  }
  for (const OperationEntry& operation : player().operations) {
    if (in_force(operation.groups)) grammar.append(operation.written).append("\n");
  }
  printf("# grammar\n%s# end\n", grammar.c_str());
  syscall(REPRISE_SYSCALL, REPRISE_CALL_RECORD, grammar.data(),
          REPRISE_RECORD_TAG(REPRISE_RECORD_GRAMMAR, 0, grammar.size()));
}

void finish_step() {
  for (const Deferred& deferred : std::exchange(player().background, {})) {
    player().operation = deferred.operation;
    deferred.rest();
  }
  player().overlapped = false;
  player().operation.clear();
  check_invariants(When::after_each_step);
}

void play_line(std::string_view line) {
  Words words = split(line);
  if (words.empty() || words[0].starts_with('#')) return;
  if (line == "help") return tell_grammar();
  const bool has_ampersand = words.size() > 1 && words.back() == "&";
  if (has_ampersand) words.pop_back();
  Player& state = player();
  Words arguments;
  for (const OperationEntry& operation : state.operations) {
    if (!matches(operation.pattern, words, arguments)) continue;
    // A Setup may use any operation.
    if (state.in_run && !in_force(operation.groups)) continue;
    printf("> %.*s\n", static_cast<int>(line.size()), line.data());
    const bool in_background =
        has_ampersand && operation.may_overlap && state.background.size() < kMaxBackgroundLines;
    state.operation = words[0];
    state.overlapped |= in_background;
    operation.play(Step(std::move(arguments), in_background));
    if (!in_background) finish_step();
    return;
  }
  if (!state.in_run) errx(1, "no operation matches `%s`", std::string(line).c_str());
  printf("no operation matches `%.*s`\n", static_cast<int>(line.size()), line.data());
}

/// Looks at no byte beyond the current line, so a snapshot can be taken between any two.
void play_input(const char* input, size_t size) {
  for (size_t start = 0; start <= size;) {
    size = reprise_boundary(start);
    const std::string_view rest(input + start, size - start);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    play_line(line);
    start += line.size() + 1;
  }
  if (player().overlapped) finish_step();
}

}  // namespace

int64_t Step::number(size_t index) const { return strtoll((*this)[index].c_str(), nullptr, 10); }

void Step::then(std::function<void()> rest) const {
  if (!in_background_) return rest();
  player().background.push_back({player().operation, std::move(rest)});
}

Choice::Choice(const char* name, std::string words) {
  Words list = split(words);
  player().choices.push_back({format("<%s>", name), std::move(words), std::move(list)});
}

Operation::Operation(const char* groups, const char* pattern, void (*play)(const Step&)) {
  Words words = split(pattern);
  const bool may_overlap = words.back() == "&";
  if (may_overlap) words.pop_back();
  player().operations.push_back({groups, pattern, std::move(words), may_overlap, play});
}

Setup::Setup(const char* groups, void (*prepare)()) {
  player().setups.push_back({groups, prepare});
}

Invariant::Invariant(const char* groups, When when, void (*check)()) {
  player().checks[static_cast<int>(when)].push_back({groups, check});
}

void play(std::string_view lines) {
  for (const std::string& line : split(lines, '\n')) play_line(line);
}

bool in_force(const char* groups) {
  for (const std::string& group : split(groups)) {
    for (const std::string& chosen : player().groups) {
      if (group == chosen) return true;
    }
  }
  return *groups == '\0' || player().groups.empty();
}

bool is_ignored(std::string_view invariant) {
  // In a TARGET, a comma ends a variable's value.
  std::string names = option("ignore");
  std::replace(names.begin(), names.end(), '+', ',');
  for (const std::string& name : split(names, ',')) {
    if (name == invariant) return true;
  }
  return false;
}

bool is_excused(std::string_view invariant) {
  if (is_ignored(invariant)) return true;
  if (!std::exchange(player().is_failing, true)) check_invariants(When::before_failure);
  return false;
}

std::string option(const std::string& name, const std::string& fallback) {
  const std::string prefix = "--" + name + "=";
  for (const std::string& argument : player().options) {
    if (argument.starts_with(prefix)) return argument.substr(prefix.size());
  }
  return fallback;
}

bool overlapped() { return player().overlapped; }

void feature(std::string_view what) {
  const std::hash<std::string_view> hash;
  if (player().in_run) reprise_feature(hash(player().operation) * 31 + hash(what));
}

void note(std::string_view text) { printf("  %.*s\n", static_cast<int>(text.size()), text.data()); }

}  // namespace kit

int main(int argc, char** argv) {
  // One write for a run's whole output: reprise_done and reprise_fail flush it.
  static char output[1 << 15];
  setvbuf(stdout, output, _IOFBF, sizeof output);
  signal(SIGPIPE, SIG_IGN);
  kit::Player& player = kit::player();
  for (int i = 1; i < argc; ++i) {
    (argv[i][0] == '-' ? player.options : player.groups).emplace_back(argv[i]);
  }
  for (const kit::Hook& setup : player.setups) {
    if (kit::in_force(setup.groups)) setup.run();
  }
  kit::play(kit::option("warm-up"));
  kit::drop_operations();
  reprise_wait_idle(0);

  size_t size = 0;
  const uint8_t* input = reprise_snapshot(&size);
  player.in_run = true;
  kit::play_input(reinterpret_cast<const char*>(input), size);
  kit::check_invariants(kit::When::at_end);
  reprise_done();
}
