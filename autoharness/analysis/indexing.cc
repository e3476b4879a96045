#include "autoharness/analysis/indexing.h"

#include <algorithm>
#include <set>

#include "autoharness/build/toolchain.h"
#include "autoharness/sort_by.h"
#include "autoharness/substitutes.h"
#include "autoharness/tree.h"
#include "base/log.h"

namespace reprise::source {
namespace {

constexpr std::string_view kIndexFolder = ".reprise/index";
constexpr size_t kMostLoneHeaders = 200;
constexpr size_t kMostIndexNotes = 5;

/// The facts about one unit. Its only unit has what the indexer learnt about that.
facts::Facts index_unit(const Sandbox& sandbox, const facts::Unit& unit, size_t number) {
  const std::string output = fmt::format("{}/{}", kIndexFolder, number);
  Words command = {sandbox.inner_resources() / "source-indexer", output, "-isystem",
                   sandbox.inner_resources() / "include",
                   "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"};
  append(command, unit_arguments(unit));
  const Finished finished = sandbox.run(command);
  facts::Facts found;
  if (!finished.ok() ||
      !found.ParseFromString(std::string(text_of(read_file(sandbox.tree() / output)))) ||
      found.units_size() != 1) {
    found.Clear();
    found.add_units()->set_error(first_error(finished.output));
  }
  found.mutable_units(0)->MergeFrom(unit);
  return found;
}

/// The macros that a single-header library tests to decide whether to define its functions.
Words implementation_macros(const std::string& text) {
  std::set<std::string> macros;
  for (const std::string& line : split(text, "\n")) {
    const Words words = split(line, " \t\r#()&|");
    if (!contains(line, "#") || words.empty() || !is_any_of(words[0], {"if", "ifdef"})) continue;
    for (size_t i = 1; i < words.size(); ++i) {
      const std::string& word = words[i];
      const bool is_switch = word.ends_with("_IMPLEMENTATION") || word.ends_with("_IMPL") ||
                             word.ends_with("_IMPLEMENT");
      if (is_switch && word == safe_name(word) && !words[i - 1].starts_with('!'))
        macros.insert(word);
    }
  }
  return {macros.begin(), macros.end()};
}

/// Tries a header as C, and then as C++.
facts::Facts index_header(const Sandbox& sandbox, const facts::Facts& facts,
                          const std::string& file, size_t number) {
  facts::Unit unit;
  unit.set_file(file);
  unit.set_role(facts::Unit::HEADER);
  *unit.mutable_flags() = facts.common_flags();
  // Many a header counts on its user to have included these.
  for (const char* header : {"stddef.h", "stdint.h", "stdio.h"}) {
    unit.add_flags(fmt::format("-include{}", header));
  }
  for (const std::string& macro : implementation_macros(text_or_nothing(sandbox.tree() / file))) {
    unit.add_implementation_macros(macro);
  }
  facts::Facts best;
  for (const std::string_view standard : {"", "-std=gnu++17", "-std=gnu++20"}) {
    if (standard.empty() && !file.ends_with(".h")) continue;
    facts::Unit tried = unit;
    tried.set_is_cxx(!standard.empty());
    if (tried.is_cxx()) tried.add_flags(std::string(standard));
    facts::Facts found = index_unit(sandbox, tried, number);
    if (found.units(0).error().empty()) return found;
    if (best.units().empty()) best = std::move(found);
  }
  best.clear_functions();
  best.mutable_units(0)->clear_implementation_macros();
  return best;
}

/// A call through a pointer may run any function of that type whose address the library takes.
void add_indirect_calls(facts::Facts& facts) {
  std::set<std::string> pointed_to;
  for (const facts::Function& function : facts.functions()) {
    if (facts.units(static_cast<int>(function.unit())).role() == facts::Unit::HARNESS) continue;
    pointed_to.insert(function.pointed_to().begin(), function.pointed_to().end());
  }
  Substitutes by_type;
  for (const facts::Function& function : facts.functions()) {
    if (pointed_to.contains(function.key())) by_type[function.type_key()].insert(function.key());
  }
  for (facts::Function& function : *facts.mutable_functions()) {
    add_substitute_calls(function, by_type, Passing::computed);
  }
}

class Index {
 public:
  Index(facts::Facts& facts, Words& notes) : facts_(facts), notes_(notes) {}

  bool has_included(const std::string& header) const { return included_.contains(header); }

  void add(facts::Facts& found) {
    const facts::Unit& unit = found.units(0);
    const bool is_harness = unit.role() == facts::Unit::HARNESS;
    if (!unit.error().empty() && ++errors_ <= kMostIndexNotes) {
      notes_.push_back(fmt::format("Cannot parse {}: {}", printable(unit.file()), unit.error()));
    }
    if (!is_harness) included_.insert(unit.all_includes().begin(), unit.all_includes().end());
    for (facts::Function& function : *found.mutable_functions()) {
      if (function.short_name() == "LLVMFuzzerTestOneInput") {
        function.set_key(function.key() + "@" + unit.file());
      }
      if (!keys_.insert(function.key()).second) continue;
      function.set_unit(facts_.units_size());
      *facts_.add_functions() = std::move(function);
    }
    for (const auto& [key, definition] : found.definitions()) {
      if (!facts_.definitions().contains(key)) (*facts_.mutable_definitions())[key] = definition;
    }
    *facts_.add_units() = unit;
  }

 private:
  facts::Facts& facts_;
  Words& notes_;
  std::set<std::string> keys_;
  std::set<std::string> included_;
  size_t errors_ = 0;
};

}  // namespace

void index_functions(const Sandbox& sandbox, facts::Facts& facts, Words& notes) {
  make_empty(sandbox.tree() / kIndexFolder);
  const std::vector<facts::Unit> units(facts.units().begin(), facts.units().end());
  facts.clear_units();
  Index index(facts, notes);
  const auto add_units = [&](facts::Unit::Role role) {
    std::vector<facts::Facts> found(units.size());
    sandbox.in_parallel(units.size(), [&](size_t i) {
      if (units[i].role() == role) found[i] = index_unit(sandbox, units[i], i);
    });
    for (facts::Facts& each : found) {
      if (!each.units().empty()) index.add(each);
    }
  };
  add_units(facts::Unit::LIBRARY);

  // Where a build compiles a library, a header that it never reads is for another platform.
  const bool has_library =
      std::ranges::any_of(facts.units(), [](const facts::Unit& unit) { return !unit.has_main(); });
  Words headers = list_files(sandbox.tree());
  std::erase_if(headers, [&](const std::string& file) {
    return !is_header(file) || is_test_path(file) || is_vendored_path(file) ||
           file.starts_with(kOwnFolder) || index.has_included(file) ||
           (has_library && contains(file, "/") && !file.starts_with("include/"));
  });
  // The header that includes the others tends to lie above them.
  const auto depth = [](const std::string& file) { return std::ranges::count(file, '/'); };
  sort_by(headers, depth);
  headers.resize(std::min(headers.size(), kMostLoneHeaders));
  while (!headers.empty()) {
    std::vector<facts::Facts> found(std::ranges::count(headers, depth(headers[0]), depth));
    sandbox.in_parallel(found.size(),
                        [&](size_t i) { found[i] = index_header(sandbox, facts, headers[i], i); });
    headers.erase(headers.begin(), headers.begin() + std::ssize(found));
    sort_by(found, [](const facts::Facts& each) { return -each.units(0).all_includes_size(); });
    for (facts::Facts& each : found) {
      const facts::Unit& unit = each.units(0);
      if (!index.has_included(unit.file()) || !unit.implementation_macros().empty())
        index.add(each);
    }
    std::erase_if(headers, [&](const std::string& file) { return index.has_included(file); });
  }
  add_units(facts::Unit::HARNESS);
  add_indirect_calls(facts);
  fs::remove_all(sandbox.tree() / kIndexFolder);
}

}  // namespace reprise::source
