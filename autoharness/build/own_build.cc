#include "autoharness/build/own_build.h"

#include <algorithm>
#include <map>
#include <set>

#include "autoharness/build/compiler_calls.h"
#include "autoharness/build/toolchain.h"
#include "autoharness/tree.h"
#include "base/log.h"

namespace reprise::source {
namespace {

constexpr std::string_view kShimFolder = ".reprise/bin";
constexpr std::string_view kCallFolder = ".reprise/calls";
constexpr std::string_view kCmakeFolder = ".reprise/cmake";
constexpr size_t kMostGuessedIncludeFolders = 64;

/// Runs a shell script with compilers that note each call, under every name that a build may use.
/// They are `reprise cc` if `instrumented`, and else clang at its quickest.
Finished run_recorded(const Sandbox& sandbox, const std::string& script, bool instrumented,
                      Words environment = {}) {
  const fs::path root = sandbox.inner_tree();
  fs::create_directories(sandbox.tree() / kCallFolder);
  for (const std::string name : {"cc", "gcc", "clang", "c++", "g++", "clang++"}) {
    const bool is_cxx = name.ends_with("++");
    const std::string compiler =
        instrumented
            ? fmt::format("{} {} \"$@\" -Wno-error {}",
                          shell_quoted(sandbox.inner_reprise().native()), is_cxx ? "c++" : "cc",
                          shell_quoted("-ffile-prefix-map=" + root.string() + "=."))
            : fmt::format("{} \"$@\" -O0 -g0 -w", is_cxx ? "clang++-19" : "clang-19");
    const std::string shim = fmt::format(
        "#!/bin/sh\nprintf '%s\\0' \"$(pwd -P)\" {} \"$@\" >\"$(mktemp -p {})\"\nexec {}\n", name,
        shell_quoted((root / kCallFolder).native()), compiler);
    write_file(sandbox.tree() / kShimFolder / name, bytes_of(shim), 0755);
  }
  append(environment, Words{"CC=clang", "CXX=clang++", "SHIMS=" + (root / kShimFolder).string(),
                            fmt::format("JOBS={}", sandbox.jobs())});
  return sandbox.run_untrusted({"bash", "-c", "PATH=$SHIMS:$PATH\n" + script}, environment);
}

/// The folder that a compile_commands.json from elsewhere had the repository in.
fs::path earlier_root(const std::vector<CompilerCall>& calls, const fs::path& tree) {
  for (const CompilerCall& call : calls) {
    for (const std::string& word : call.arguments) {
      if (word.starts_with('-') || !is_source(word)) continue;
      const fs::path file = (call.folder / word).lexically_normal();
      fs::path root;
      for (const fs::path& part : file.parent_path()) {
        root /= part;
        if (fs::is_regular_file(tree / file.lexically_relative(root))) return root;
      }
    }
  }
  return tree;
}

/// The folder at the top that holds more than half of the library's sources, if there is one.
std::string main_folder(Words files) {
  std::erase_if(files, [](const std::string& file) {
    return !is_source(file) || is_test_path(file) || is_vendored_path(file);
  });
  std::map<std::string, size_t> counts;
  for (const std::string& file : files) {
    const size_t slash = file.find('/');
    if (slash != std::string::npos && 2 * ++counts[file.substr(0, slash)] > files.size()) {
      return file.substr(0, slash);
    }
  }
  return "";
}

class BuildStudy {
 public:
  BuildStudy(const Sandbox& sandbox, Words& notes)
      : sandbox_(sandbox), tree_(sandbox.tree()), files_(list_files(tree_)), notes_(notes) {}

  facts::Facts run(const std::string& script_sanitizers) && {
    const bool is_known = try_script(script_sanitizers) || try_cmake(".") || try_make(".") ||
                          try_compile_commands() || try_main_folder() || has_library();
    choose_common_flags();
    for (const std::string& file : files_) {
      if (!is_source(file) || seen_.contains(file)) continue;
      facts::Unit unit;
      unit.set_file(file);
      unit.set_is_cxx(is_cxx_source(file));
      assign_role(unit);
      if (is_known && unit.role() != facts::Unit::HARNESS) continue;
      *unit.mutable_flags() = facts_.common_flags();
      *facts_.add_units() = std::move(unit);
    }
    if (!is_known) {
      const bool has_sources =
          std::ranges::count(facts_.units(), facts::Unit::LIBRARY, &facts::Unit::role) > 0;
      facts_.set_build_system(has_sources ? "sources" : "headers");
    }
    keep_installed_libraries();
    return std::move(facts_);
  }

 private:
  bool has_file(std::string_view name) const { return fs::is_regular_file(tree_ / name); }

  bool has_library() const {
    return std::ranges::any_of(facts_.units(), [](const facts::Unit& unit) {
      return unit.role() == facts::Unit::LIBRARY && !unit.has_main();
    });
  }

  void assign_role(facts::Unit& unit) const {
    const std::string text = text_or_nothing(tree_ / unit.file());
    unit.set_has_main(defines_function(text, "main"));
    // A demo.c with no main may well be the library.
    const bool is_test = is_test_path(unit.file()) || (unit.has_main() && names_test(unit.file()));
    unit.set_role(defines_function(text, "LLVMFuzzerTestOneInput") ? facts::Unit::HARNESS
                  : is_test                                        ? facts::Unit::TEST
                                                                   : facts::Unit::LIBRARY);
  }

  void add_calls(const std::vector<CompilerCall>& calls, const fs::path& root) {
    for (const CompilerCall& call : calls) {
      for (facts::Unit& unit : units_of(call, root)) {
        if (contains(unit.file(), "CMakeFiles/") || !has_file(unit.file())) continue;
        if (!seen_.insert(unit.file()).second) continue;
        assign_role(unit);
        *facts_.add_units() = std::move(unit);
      }
    }
  }

  void add_recorded_calls() {
    // The files' names are random; their contents give the same order every time.
    std::set<std::string> records;
    for (const std::string& name : list_files(tree_ / kCallFolder)) {
      records.insert(text_or_nothing(tree_ / kCallFolder / name));
    }
    fs::remove_all(tree_ / kCallFolder);
    std::vector<CompilerCall> calls;
    for (const std::string& record : records) {
      const Words words = split(record, std::string_view("\0", 1));
      if (words.size() < 3) continue;
      calls.push_back({words[0], words[1].ends_with("++"), Words(words.begin() + 2, words.end())});
      append(libraries_, libraries_named(join(calls.back().arguments, " ")));
    }
    add_calls(calls, sandbox_.inner_tree());
  }

  /// Whether the build showed how to compile the library.
  bool conclude(const std::string& system, const Finished& finished) {
    if (!finished.ok()) {
      notes_.push_back(fmt::format("The build with {} failed{}: {}", system,
                                   has_library() ? " in part" : "", first_error(finished.output)));
      log_debug("{}", printable(last_lines(finished.output, 40)));
    }
    facts_.set_build_system(system);
    return has_library();
  }

  bool try_script(const std::string& sanitizers) {
    const Choices places = {".clusterfuzzlite/build.sh", "oss-fuzz/build.sh", "fuzz/build.sh",
                            "fuzzing/build.sh", "build.sh"};
    const auto* script =
        std::ranges::find_if(places, [&](std::string_view each) { return has_file(each); });
    if (script == places.end()) return false;
    facts_.set_script(std::string(*script));
    const Finished finished = run_build_script(sandbox_, facts_.script(), sanitizers);
    add_recorded_calls();
    for (const std::string& name : list_files(tree_ / kScriptOutput)) {
      if (contains(name, "/") || is_any_of(fs::path(name).extension().native(), {".o", ".so"})) {
        continue;
      }
      const Bytes program = read_file(tree_ / kScriptOutput / name);
      if (text_of(program).starts_with("\177ELF") &&
          contains(text_of(program), "LLVMFuzzerTestOneInput")) {
        facts_.add_script_fuzzers(name);
      }
    }
    // A script stops at its first error, so another build may know more of the library's files.
    return (conclude("build.sh", finished) && finished.ok()) || !facts_.script_fuzzers().empty();
  }

  /// Whether every file that the library's units need is there without a build.
  bool is_complete(const std::vector<CompilerCall>& calls) const {
    std::vector<facts::Unit> units;
    for (const CompilerCall& call : calls) append(units, units_of(call, sandbox_.inner_tree()));
    std::erase_if(units, [](const facts::Unit& unit) { return is_test_path(unit.file()); });
    std::vector<char> complete(units.size());
    sandbox_.in_parallel(units.size(), [&](size_t i) {
      Words command = {"clang-19", "-M", "-o", "/dev/null"};
      append(command, unit_arguments(units[i]));
      complete[i] = sandbox_.run(command).ok() ? 1 : 0;
    });
    return std::ranges::count(complete, 0) == 0;
  }

  bool try_cmake(const std::string& top) {
    if (!has_file(top + "/CMakeLists.txt")) return false;
    const fs::path folder = tree_ / kCmakeFolder;
    fs::remove_all(folder);
    Finished finished =
        run_recorded(sandbox_,
                     fmt::format("cmake -S {} -B {} -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "
                                 "-DBUILD_TESTING=OFF -DCMAKE_CXX_SCAN_FOR_MODULES=OFF",
                                 shell_quoted(top), kCmakeFolder),
                     false);
    const std::vector<CompilerCall> calls =
        parse_compile_commands(text_or_nothing(folder / "compile_commands.json"));
    if (finished.ok() && !is_complete(calls)) {
      finished =
          run_recorded(sandbox_, fmt::format("ninja -C {} -k0 -j$JOBS", kCmakeFolder), false);
    }
    fs::remove_all(tree_ / kCallFolder);
    add_calls(calls, sandbox_.inner_tree());
    for (const char* file : {"build.ninja", "CMakeCache.txt"}) {
      append(libraries_, libraries_named(text_or_nothing(folder / file)));
    }
    return conclude("cmake", finished);
  }

  bool try_make(const std::string& top) {
    const auto has = [&](const char* name) { return has_file(top + "/" + name); };
    std::string script = fmt::format("cd {} && ", shell_quoted(top));
    if (has("configure")) {
      // Under a shell other than its own, it writes a libtool that does not run.
      script += "chmod +x configure && ./configure && ";
    } else if (!has("Makefile") && !has("makefile") && !has("GNUmakefile")) {
      if (!has("configure.ac")) return false;
      script += "autoreconf -fi && ./configure && ";
    }
    const Finished finished = run_recorded(sandbox_, script + "make -k -j$JOBS", false);
    add_recorded_calls();
    return conclude("make", finished);
  }

  bool try_compile_commands() {
    if (!has_file("compile_commands.json")) return false;
    const std::vector<CompilerCall> calls =
        parse_compile_commands(text_or_nothing(tree_ / "compile_commands.json"));
    add_calls(calls, earlier_root(calls, tree_));
    return conclude("compile_commands.json", {});
  }

  /// Some repositories keep the library, with its build, in a folder of its own.
  bool try_main_folder() {
    const std::string top = main_folder(files_);
    return !top.empty() && (try_cmake("./" + top) || try_make("./" + top));
  }

  /// The macros of one library unit, the include paths of all, and then guesses.
  void choose_common_flags() {
    std::set<std::string> known;
    const auto add = [&](const std::string& flag) {
      if (known.insert(flag).second) facts_.add_common_flags(flag);
    };
    bool has_macros = false;
    for (const facts::Unit& unit : facts_.units()) {
      const bool takes_macros = unit.role() == facts::Unit::LIBRARY && !has_macros;
      has_macros |= takes_macros;
      for (const std::string& flag : unit.flags()) {
        if (flag.starts_with("-I") || (takes_macros && flag.starts_with("-D"))) add(flag);
      }
    }
    add("-I.");
    if (fs::is_directory(tree_ / "include")) add("-Iinclude");
    // These come last, lest the repository's own string.h hide the system's.
    for (const std::string& file : files_) {
      if (!is_header(file) || is_test_path(file)) continue;
      for (fs::path folder = fs::path(file).parent_path();
           !folder.empty() && known.size() < kMostGuessedIncludeFolders;
           folder = folder.parent_path()) {
        if (!known.contains("-I" + folder.string())) add("-idirafter./" + folder.string());
      }
    }
  }

  /// A build also names the libraries that it makes, and some that it only looked for.
  void keep_installed_libraries() {
    std::set<std::string> tried;
    for (const std::string& library : libraries_) {
      if (!tried.insert(library).second || contains(library, "Fuzz")) continue;
      if (sandbox_.run({"clang-19", "-shared", "-o", "/dev/null", library}).ok()) {
        facts_.add_libraries(library);
      }
    }
  }

  const Sandbox& sandbox_;
  const fs::path tree_;
  const Words files_;
  Words& notes_;
  facts::Facts facts_;
  std::set<std::string> seen_;
  Words libraries_;
};

}  // namespace

void copy_for_build(const fs::path& files, const Sandbox& sandbox) {
  // With equal times, Make does not try to make generated files of the repository again.
  const fs::file_time_type time = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const std::string& file : list_files(files)) {
    const fs::path path = file;
    if (is_any_of(path.extension().native(), {".o", ".lo", ".la", ".a", ".so"}) ||
        path.filename() == "CMakeCache.txt") {
      continue;
    }
    copy_plain_file(files / file, sandbox.tree() / file);
    fs::last_write_time(sandbox.tree() / file, time);
  }
}

facts::Facts learn_build(const Sandbox& sandbox, const std::string& script_sanitizers,
                         Words& notes) {
  return BuildStudy(sandbox, notes).run(script_sanitizers);
}

Finished run_build_script(const Sandbox& sandbox, const std::string& script,
                          const std::string& sanitizers) {
  const fs::path root = sandbox.inner_tree();
  const std::string name = root.filename();
  for (const std::string_view folder : {kScriptOutput, std::string_view(".reprise/work")}) {
    fs::create_directories(sandbox.tree() / folder);
  }
  const std::string flags = join(variant_flags(sanitizers), " ");
  // Some scripts start above the repository.
  const std::string text = text_or_nothing(sandbox.tree() / script);
  const bool starts_above =
      contains(text, "\ncd " + name + "\n") && !fs::is_directory(sandbox.tree() / name);
  return run_recorded(
      sandbox,
      fmt::format("{}exec bash -eu {}", starts_above ? "cd ..\n" : "",
                  shell_quoted((root / script).native())),
      true,
      {"CFLAGS=" + flags, "CXXFLAGS=" + flags, "LIB_FUZZING_ENGINE=-fsanitize=fuzzer",
       "SRC=" + root.parent_path().string(), "OUT=" + (root / kScriptOutput).string(),
       "WORK=" + (root / ".reprise/work").string(), "FUZZING_ENGINE=libfuzzer",
       "ARCHITECTURE=x86_64", "SANITIZER=" + sanitizers.substr(0, sanitizers.find(',')),
       "ASAN_OPTIONS=detect_leaks=0"});
}

}  // namespace reprise::source
