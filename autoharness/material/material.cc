#include <fmt/core.h>

#include <set>

#include "autoharness/analysis/ranking.h"
#include "autoharness/build/own_build.h"
#include "autoharness/material/seeds.h"
#include "autoharness/steps.h"
#include "autoharness/tree.h"
#include "autoharness/untracked.h"
#include "base/hash.h"

namespace reprise::source {
namespace {

constexpr size_t kMostTokens = 1000;
constexpr size_t kLongestDictionaryToken = 64;

/// Tokens in the order that they were added, each once.
class TokenList {
 public:
  void add(const std::string& token) {
    if (token.empty() || token.size() > kLongestDictionaryToken || size() == kMostTokens ||
        !seen_.insert(token).second) {
      return;
    }
    text_ += '"';
    for (const char c : token) {
      const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
      text_ += is_plain ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
    }
    text_ += "\"\n";
  }

  /// A line that is not in AFL's syntax is passed over.
  void add_dictionary(const std::string& text) {
    for (const std::string& line : split(text, "\r\n")) {
      const size_t first = line.find('"');
      const size_t last = line.rfind('"');
      if (first < last && line.find('#') > first)
        add(unescaped(line.substr(first + 1, last - first - 1)));
    }
  }

  size_t size() const { return seen_.size(); }
  const std::string& text() const { return text_; }

 private:
  std::set<std::string> seen_;
  std::string text_;
};

/// The functions that a harness's input may reach, the nearest first.
std::vector<const facts::Function*> functions_behind(const Program& program,
                                                     const proto::Harness& harness) {
  std::vector<const facts::Function*> found;
  for (const Candidate& candidate : rank_functions(Lifecycles(program))) {
    if (candidate.function->name() != harness.function()) continue;
    append(found, program.call_closure(*candidate.function));
    for (const auto& [index, use] : candidate.reach.functions) {
      found.push_back(&program.facts().functions(index));
    }
  }
  for (const facts::Function& function : program.functions()) {
    if (function.short_name() == "LLVMFuzzerTestOneInput" &&
        (function.file() == harness.file() || fs::path(function.file()).stem() == harness.name())) {
      append(found, program.call_closure(function));
    }
  }
  if (found.empty()) {
    for (const facts::Function& function : program.functions()) found.push_back(&function);
  }
  return found;
}

}  // namespace
}  // namespace reprise::source

namespace reprise {

proto::TargetMaterial add_material(const fs::path& work, const proto::BuiltTarget& target) {
  using namespace source;
  const Program program = Program::load(work);
  const proto::Harness& harness = target.harness();
  const std::string name = safe_name(harness.name());
  const fs::path files = work / "source";
  const fs::path script_output = work / "build" / program.facts().name() / kScriptOutput;
  const fs::path folder = work / "targets" / name;

  Words seeds = seeds_in_archive(script_output / (name + "_seed_corpus.zip"));
  const UntrackedFiles untracked(files);
  untracked.remove_from(seeds);
  const Words scopes = split(harness.function(), ":");
  if (seeds.empty()) {
    seeds = find_seeds(files, program.facts().name(), name, scopes.empty() ? "" : scopes.back());
  }
  fs::remove_all(folder / "seeds");
  for (const std::string& seed : seeds) {
    write_file(folder / "seeds" / hex64(hash64(bytes_of(seed))), bytes_of(seed));
  }

  TokenList tokens;
  tokens.add_dictionary(text_or_nothing(script_output / (name + ".dict")));
  for (const facts::Function* function : functions_behind(program, harness)) {
    for (const std::string& token : function->tokens()) tokens.add(token);
  }
  for (const std::string& file : list_files(files)) {
    if (file.ends_with(".dict") && !untracked.has(file))
      tokens.add_dictionary(text_or_nothing(files / file));
  }
  write_file(folder / "dictionary", bytes_of(tokens.text()));

  proto::TargetMaterial material;
  material.set_seeds(list_files(folder / "seeds").size());
  material.set_dictionary_tokens(tokens.size());
  if (seeds.empty())
    material.add_notes("The repository has no tracked test data, so there are no seeds.");
  return material;
}

}  // namespace reprise
