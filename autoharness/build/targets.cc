#include <algorithm>
#include <set>

#include "autoharness/analysis/program.h"
#include "autoharness/build/own_build.h"
#include "autoharness/build/programs.h"
#include "autoharness/build/toolchain.h"
#include "autoharness/json.h"
#include "autoharness/steps.h"
#include "autoharness/tree.h"
#include "base/error.h"
#include "base/log.h"

namespace reprise::source {
namespace {

/// The arrays whose size a generated harness guesses are 64 times this.
constexpr uint32_t kLargestGeneratedInput = 64 << 10;
constexpr uint32_t kLargestInput = 1 << 20;

class TargetBuild {
 public:
  TargetBuild(const fs::path& work, const proto::HarnessSet& set,
              const proto::SourceOptions& options)
      : work_(work),
        set_(set),
        options_(options),
        program_(Program::load(work)),
        facts_(program_.facts()),
        sandbox_(work / "build", facts_.name(), options),
        fuzzing_(sandbox_, facts_, set.sanitizers()),
        counting_(sandbox_, facts_, kCoverageVariant) {}

  proto::BuiltTargets run() {
    make_empty(work_ / "targets");
    if (std::ranges::any_of(set_.harnesses(),
                            [](const auto& each) { return !each.file().empty(); })) {
      fuzzing_.build_library();
      counting_.build_library();
    }
    proto::BuiltTargets built;
    for (const proto::Harness& harness : set_.harnesses()) {
      proto::BuiltTarget target;
      *target.mutable_harness() = harness;
      target.set_folder("targets/" + safe_name(harness.name()));
      target.set_source_folder("source");
      target.set_sanitizers(set_.sanitizers());
      try {
        fill_folder(target);
        *built.add_targets() = std::move(target);
      } catch (const UsageError& error) {
        fs::remove_all(work_ / target.folder());
        target.mutable_harness()->add_notes(fmt::format("It does not build: {}", error.what()));
        *built.add_failed() = target.harness();
      }
    }
    return built;
  }

 private:
  facts::Unit unit_of(const proto::Harness& harness) const {
    const auto known = std::ranges::find(facts_.units(), harness.file(), &facts::Unit::file);
    if (known != facts_.units().end()) return *known;
    facts::Unit unit;
    if (!unit.ParseFromString(text_or_nothing(sandbox_.tree() / (harness.file() + ".unit"))) ||
        unit.file() != harness.file()) {
      throw UsageError("the work folder does not have it; generate the harnesses again");
    }
    return unit;
  }

  /// An existing harness may need the files beside it.
  Product link_harness(const Toolchain& toolchain, const facts::Unit& unit) const {
    Product object = toolchain.compile(unit);
    if (!object) return object;
    Words objects = {object.file};
    Product program = toolchain.link(objects);
    if (program || unit.role() != facts::Unit::HARNESS) return program;
    const fs::path folder = fs::path(unit.file()).parent_path();
    for (const std::string& name : list_files(sandbox_.tree() / folder)) {
      if (!is_source(name) || contains(name, "/")) continue;
      const std::string text = text_or_nothing(sandbox_.tree() / folder / name);
      if (defines_function(text, "main") || contains(text, "LLVMFuzzerTestOneInput")) continue;
      facts::Unit helper = unit;
      helper.set_file(folder / name);
      if (is_cxx_source(name) != unit.is_cxx()) *helper.mutable_flags() = facts_.common_flags();
      helper.set_is_cxx(is_cxx_source(name));
      if (const Product more = toolchain.compile(helper)) objects.push_back(more.file);
    }
    return toolchain.link(objects);
  }

  /// Where build.sh has run once more, to count lines.
  const Sandbox& counting_sandbox() {
    if (!counting_sandbox_) {
      counting_box_.emplace(work_);
      counting_sandbox_.emplace(counting_box_->path(), facts_.name(), options_);
      copy_for_build(work_ / "source", *counting_sandbox_);
      run_build_script(*counting_sandbox_, facts_.script(), kCoverageVariant);
    }
    return *counting_sandbox_;
  }

  static void copy_program(const Sandbox& sandbox, const Product& program, const fs::path& to,
                           const fs::path& sources) {
    if (!program) throw UsageError(first_error(program.errors));
    if (!fs::is_regular_file(sandbox.tree() / program.file))
      throw UsageError("build.sh did not make it");
    for (const std::string& file : check_program(sandbox, program.file)) {
      copy_plain_file(sandbox.tree() / file, sources / file);
    }
    write_file(to, read_file(sandbox.tree() / program.file), 0755);
  }

  /// What else a build.sh left for its fuzzers, such as libraries and data.
  static void copy_companions(const Sandbox& sandbox, const fs::path& to) {
    for (const std::string& file : list_files(sandbox.tree() / kScriptOutput)) {
      const fs::path path = sandbox.tree() / kScriptOutput / file;
      if (is_any_of(path.extension().native(), {".zip", ".dict", ".options"})) continue;
      const Bytes contents = read_file(path);
      if (text_of(contents).starts_with("\177ELF")) {
        if (!contains(file, ".so")) continue;
        check_program(sandbox, fmt::format("{}/{}", kScriptOutput, file));
      } else if (text_of(contents).starts_with("#!")) {
        continue;  // Its interpreter would follow it into the guest.
      }
      copy_plain_file(path, to / file);
    }
  }

  std::string manifest(const proto::Harness& harness, const std::string& programs,
                       uint32_t max_input_bytes) const {
    // A generated harness cannot know which of the library's results it has to free.
    constexpr std::string_view kNoLeakCheck = "env = { ASAN_OPTIONS = \"detect_leaks=0\" }\n";
    Words excluded = {json_quoted(fmt::format("{}/*", kOwnFolder))};
    for (const facts::Unit& unit : facts_.units()) {
      if (unit.role() == facts::Unit::HARNESS) excluded.push_back(json_quoted(unit.file()));
    }
    return fmt::format(R"(name = "{0}"
component = "{1}"
dictionary = "dictionary"

[limits]
max_input_bytes = {2}

[image]
files = {{ "{3}" = "/out" }}

[harness]
command = ["/out/{0}"]
folder = "/out"
{5}
[report]
exclude = [{4}]
)",
                       safe_name(harness.name()), facts_.name(), max_input_bytes, programs,
                       join(excluded, ", "), harness.origin() == "existing" ? "" : kNoLeakCheck);
  }

  /// libFuzzer's max_len, from the NAME.options of an OSS-Fuzz build.
  uint32_t input_limit(const proto::Harness& harness, const std::string& fuzzer) const {
    if (harness.origin() != "existing") return kLargestGeneratedInput;
    const Words words = split(text_or_nothing(sandbox_.tree() / (fuzzer + ".options")), " =\r\n");
    const auto key = std::ranges::find(words, "max_len");
    const int limit = words.end() - key < 2 ? 0 : std::atoi(key[1].c_str());
    return limit <= 0 ? kLargestInput : std::min<uint32_t>(limit, kLargestInput);
  }

  void fill_folder(proto::BuiltTarget& target) {
    const proto::Harness harness = target.harness();
    const fs::path folder = work_ / target.folder();
    const fs::path sources = folder / target.source_folder();
    const std::string name = safe_name(harness.name());
    const bool is_scripted = harness.file().empty();
    std::string fuzzer = fs::path(harness.file()).replace_extension();
    for (const std::string& each : facts_.script_fuzzers()) {
      if (is_scripted && safe_name(each) == name)
        fuzzer = fmt::format("{}/{}", kScriptOutput, each);
    }
    const auto add_build = [&](const Toolchain& toolchain, const Sandbox& sandbox,
                               const std::string& programs, const std::string& file) {
      copy_program(sandbox,
                   is_scripted ? Product{fuzzer} : link_harness(toolchain, unit_of(harness)),
                   folder / programs / name, sources);
      if (is_scripted) copy_companions(sandbox, folder / programs);
      write_file(folder / file,
                 bytes_of(manifest(harness, programs, input_limit(harness, fuzzer))));
    };

    add_build(fuzzing_, sandbox_, "program", "target.toml");
    write_file(folder / "dictionary", {});
    fs::create_directories(sources);
    // Clang counts the lines of an inline function that no program has code for.
    std::set<std::string> headers;
    for (const facts::Function& function : program_.functions()) headers.insert(function.file());
    for (const std::string& file : list_files(sandbox_.tree())) {
      if (is_header(file) && headers.contains(file))
        copy_plain_file(sandbox_.tree() / file, sources / file);
    }
    if (harness.origin() != "existing") {
      copy_plain_file(sandbox_.tree() / harness.file(),
                      folder / ("harness" + fs::path(harness.file()).extension().string()));
    }
    try {
      add_build(counting_, is_scripted ? counting_sandbox() : sandbox_, "coverage",
                "coverage.toml");
      target.set_coverage_build("coverage.toml");
    } catch (const UsageError& error) {
      target.mutable_harness()->add_notes(
          fmt::format("Its coverage is approximate, for want of a second build: {}", error.what()));
    }
  }

  const fs::path& work_;
  const proto::HarnessSet& set_;
  const proto::SourceOptions& options_;
  const Program program_;
  const facts::Facts& facts_;
  const Sandbox sandbox_;
  Toolchain fuzzing_;
  Toolchain counting_;
  std::optional<TemporaryFolder> counting_box_;
  std::optional<Sandbox> counting_sandbox_;
};

}  // namespace
}  // namespace reprise::source

namespace reprise {

proto::BuiltTargets build_targets(const fs::path& work, const proto::HarnessSet& harnesses,
                                  const proto::SourceOptions& options) {
  return source::TargetBuild(work, harnesses, options).run();
}

}  // namespace reprise
