#include "cli/foreign_arguments.h"

#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "guest_images/manifest/libfuzzer_options.h"
#include "guest_images/program_target.h"

namespace reprise {
namespace {

constexpr std::pair<std::string_view, std::string_view> kFlagsWithTwins[] = {
    {"dict", "--dictionary"}, {"runs", "--runs"},    {"max_total_time", "--time"},
    {"seed", "--seed"},       {"workers", "--jobs"}, {"fork", "--jobs"},
    {"jobs", "--jobs"}};

constexpr std::pair<std::string_view, std::string_view> kFlagsThatAreCommands[] = {
    {"merge", "corpus merge"},
    {"set_cover_merge", "corpus merge"},
    {"minimize_crash", "minimize"},
    {"cleanse_crash", "minimize"}};

constexpr std::string_view kLimitFlags[] = {"--time", "--runs", "--until-finding", "--ci"};

/// They ask for what `fuzz` always does, or tune what it has no counterpart of.
bool is_idle_flag(std::string_view name) {
  return starts_with_any(name, {"ignore_", "print_", "handle_", "entropic"}) ||
         is_any_of(name, {"verbosity", "reload", "shuffle", "shrink", "len_control", "cross_over",
                          "mutate_depth", "reduce_inputs", "close_fd_mask", "use_cmp", "keep_seed",
                          "use_counters", "use_memmem", "prefer_small", "report_slow_units"});
}

bool has_own_flag(const Words& words, std::string_view flag) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return text_before(word, "=") == flag ||
           (flag == "--jobs" && word.starts_with("-j") && !word.starts_with("-jobs="));
  });
}

/// False if `word` is no flag of libFuzzer's.
bool translate_libfuzzer_flag(std::string_view word, const Words& all, Words& own,
                              std::string& target_flags) {
  if (!word.starts_with('-') || word.starts_with("--") || !contains(word, "=")) return false;
  const std::string_view name = text_before(word.substr(1), "=");
  const std::string_view value = text_after(word, "=");
  if (is_libfuzzer_target_option(name)) {
    target_flags.append(",").append(word);
    return true;
  }
  for (const auto& [theirs, ours] : kFlagsWithTwins) {
    if (name != theirs) continue;
    const bool is_default = value == (name == "runs" ? "-1" : "0");
    // -jobs counts runs of libFuzzer, of which -workers go on at once.
    const bool yields = (name == "jobs" && has_own_flag(all, "-workers")) ||
                        (name != "dict" && (has_own_flag(all, ours) || has_own_flag(own, ours)));
    if (!is_default && !yields) own.push_back(fmt::format("{}={}", ours, value));
    return true;
  }
  for (const auto& [theirs, ours] : kFlagsThatAreCommands) {
    if (name != theirs) continue;
    if (value == "0") return true;
    throw UsageError(fmt::format("libFuzzer's -{} is `reprise {}`", name, ours));
  }
  if (name == "use_value_profile") {
    if (value != "0") own.emplace_back("--value-profile");
    return true;
  }
  if (is_idle_flag(name)) return true;
  if (!is_any_of(name, {"artifact_prefix", "exact_artifact_path"})) return false;
  log_warning("-{} is ignored: findings go to the folder that -o names", name);
  return true;
}

}  // namespace

Words translate_fuzz_arguments(const Words& words, std::string& target_flags) {
  const auto dashes = std::ranges::find(words, "--");
  const Words flags(words.begin(), dashes);
  Words own;
  for (const std::string& word : flags) {
    if (!translate_libfuzzer_flag(word, flags, own, target_flags)) own.push_back(word);
  }
  if (words.end() - dashes < 2) return own;
  std::error_code unreadable;
  const fs::path first = dashes[1];
  const bool is_program = fs::is_regular_file(first, unreadable) && first.extension() != ".toml" &&
                          ::access(first.c_str(), X_OK) == 0;
  if (is_program) {
    own.insert(own.begin(), target_of_command({dashes + 1, words.end()}));
    const auto is_given = [&](std::string_view flag) { return has_own_flag(own, flag); };
    if (std::ranges::none_of(kLimitFlags, is_given)) {
      log_info("stopping at the first finding, as neither --time nor --runs is given");
      own.emplace_back("--until-finding");
    }
  } else {
    own.insert(own.end(), dashes, words.end());
  }
  return own;
}

}  // namespace reprise
