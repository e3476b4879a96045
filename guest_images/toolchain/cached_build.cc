#include "guest_images/toolchain/cached_build.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/folder_index.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/resources.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "guest_images/toolchain/cargo.h"
#include "guest_images/toolchain/compiler.h"
#include "model/words.h"

namespace reprise {
namespace {

/// One run of the compiler or the linker.
struct BuildStep {
  Words command;
  fs::path folder;
  std::string output_name;
  fs::path source;  ///< Empty when linking.
};

/// Both tools end a dependency file with an empty rule, "FILE:", for each file that they read.
std::string files_read(const BuildStep& step, std::string_view rules) {
  std::set<std::string> files;
  if (!step.source.empty()) files.insert(step.source);
  for (std::string_view line : split_text(rules, '\n')) {
    if (!line.ends_with(':')) continue;
    std::string path = replaced(line.substr(0, line.size() - 1), "$$", "$");
    std::erase(path, '\\');
    files.insert(step.folder / path);
  }
  std::string list;
  for (const std::string& file : files) list += file + '\n';
  return list;
}

std::string key_of_files(std::string_view list) {
  ContentKey key;
  for (const std::string_view file : split_text(list, '\n')) {
    key.add(file);
    if (fs::is_regular_file(file)) key.add(read_file(file));
  }
  return key.hex();
}

fs::path folder_of_step(const BuildStep& step) {
  const fs::path compiler = fs::canonical(step.command[0]);
  ContentKey key;
  key.add(compiler.native()).add(fs::last_write_time(compiler).time_since_epoch().count());
  key.add(step.folder.native()).add(step.output_name);
  constexpr std::string_view kPlugin = "-fpass-plugin=";
  for (const std::string& word : step.command) {
    key.add(word);
    // The compiler does not list a plug-in among the files that it read.
    if (word.starts_with(kPlugin)) key.add(key_of_files(word.substr(kPlugin.size())));
  }
  return cache_folder() / "builds" / key.hex();
}

fs::path run_step(const BuildStep& step) {
  const fs::path home = folder_of_step(step);
  const fs::path list_file = home / "files-read";
  if (fs::exists(list_file)) {
    fs::path output = home / key_of_files(read_text_file(list_file)) / step.output_name;
    discard_if_damaged(output.parent_path());
    if (fs::exists(output)) return output;
  }

  const TemporaryFolder scratch(home);
  const fs::path output = scratch.path() / "output";
  const std::string rules = scratch.path() / "rules";
  Words command = step.command;
  command.insert(command.end(), {"-o", output});
  if (step.source.empty()) {
    command.insert(command.end(), {"-Xlinker", "--dependency-file=" + rules});
  } else {
    log_info("compiling {}", step.source.filename().native());
    command.insert(command.end(), {"-MD", "-MP", "-MF", rules});
  }
  const CommandResult result = run_command({.command = command, .folder = step.folder});
  if (result.exit_code != 0) {
    const std::string what =
        step.source.empty() ? "link " + step.output_name : "compile " + step.source.string();
    throw UsageError(fmt::format("cannot {}:\n{}", what, last_lines(result.errors, 60)));
  }

  const std::string list = files_read(step, read_text_file(rules));
  const fs::path entry = home / key_of_files(list);
  make_folder_once(entry, [&](const fs::path& to) { fs::rename(output, to / step.output_name); });
  write_file(list_file, bytes_of(list));
  return entry / step.output_name;
}

Language language_of(const fs::path& source) {
  const fs::path extension = source.extension();
  return extension == ".c" || extension == ".S" ? Language::c : Language::cxx;
}

Words command_for(const BuildRecipe& recipe, Language language, Words arguments) {
  arguments.insert(arguments.begin(), {"-O1", "-g", "-Qunused-arguments"});
  if (recipe.instrument) arguments = instrumented_arguments(arguments);
  arguments.insert(arguments.begin(), find_clang(language));
  return arguments;
}

}  // namespace

fs::path build_cached(const BuildRecipe& recipe, const fs::path& folder,
                      const std::vector<fs::path>& library_folders) {
  if (!recipe.cargo_manifest.empty()) return cargo_build_cached(recipe);
  const fs::path working_folder = fs::canonical(folder);
  const std::string name = fs::path(recipe.output).filename();
  const bool shared = std::ranges::find(recipe.flags, "-shared") != recipe.flags.end();

  Words link;
  Language link_language = Language::c;
  for (const fs::path& written : recipe.sources) {
    const fs::path source = fs::canonical(written);
    const Language language = language_of(source);
    if (language == Language::cxx) link_language = language;
    Words compile = recipe.flags;
    std::erase_if(compile, [&](const std::string& flag) {
      const bool for_cxx = flag.find("++") != std::string::npos;
      return flag.starts_with("-std=") && for_cxx != (language == Language::cxx);
    });
    if (shared) compile.emplace_back("-fPIC");
    compile.insert(compile.end(), {"-c", source});
    link.push_back(
        run_step({command_for(recipe, language, compile), working_folder, "object.o", source}));
  }

  if (shared) link.push_back("-Wl,-soname," + name);
  for (const fs::path& libraries : library_folders) link.push_back("-L" + libraries.string());
  link.insert(link.end(), recipe.flags.begin(), recipe.flags.end());
  return run_step({command_for(recipe, link_language, link), working_folder, name});
}

}  // namespace reprise
