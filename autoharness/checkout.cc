#include "autoharness/steps.h"
#include "autoharness/tree.h"
#include "autoharness/untracked.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/subprocess.h"

namespace reprise::source {
namespace {

/// Git, kept from running anything that a repository or its URL names.
CommandResult run_git(const Words& arguments, const Words& environment = {}) {
  if (!find_on_path("git")) throw UsageError("cannot find git; install the package git");
  Words command = {"timeout", "3600", "env"};
  // A hook of the user's own may have started us, with these set for its repository.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) {
    append(command, Words{"-u", name});
  }
  append(command, environment);
  append(command, Words{"GIT_ALLOW_PROTOCOL=file:git:http:https:ssh", "GIT_TERMINAL_PROMPT=0",
                        "GIT_NO_LAZY_FETCH=1", "GIT_LFS_SKIP_SMUDGE=1", "git"});
  for (const char* setting : {"core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0",
                              "maintenance.auto=false", "submodule.recurse=false"}) {
    append(command, Words{"-c", setting});
  }
  append(command, arguments);
  return run_command({.command = command});
}

/// `text` without the user and password of `url`, either of which may be a token.
std::string without_credentials(std::string text, const std::string& url) {
  const size_t scheme = url.find("://");
  if (scheme == std::string::npos) return printable(text);
  const std::string authority = url.substr(scheme + 3, url.find('/', scheme + 3) - scheme - 3);
  if (const size_t at = authority.rfind('@'); at != std::string::npos) {
    text = replaced(text, authority.substr(0, at + 1), "");
    for (const std::string& part : split(authority.substr(0, at), ":")) {
      if (part != "git") text = replaced(text, part, "***");
    }
  }
  return printable(text);
}

std::string repository_name(const std::string& url) {
  const Words parts = split(fs::is_directory(url) ? fs::canonical(url).string() : url, "/:@");
  std::string name = parts.empty() ? "" : parts.back();
  if (name == ".git" && parts.size() > 1) name = parts[parts.size() - 2];
  if (name.ends_with(".git")) name.resize(name.size() - 4);
  return safe_name(name);
}

std::string first_line_of(const CommandResult& result) {
  return result.exit_code == 0 ? result.output.substr(0, result.output.find('\n')) : "";
}

/// Brings clone.git up to date, and returns the commit.
std::string fetch_revision(const std::string& clone, const proto::SourceLocation& location) {
  const bool is_local = fs::exists(location.url());
  const std::string url = is_local ? fs::absolute(location.url()).string() : location.url();
  const std::string& revision = location.revision();
  const auto fetch = [&](const Words& references) {
    Words arguments = {"--git-dir", clone, "fetch", "--quiet", "--prune", "--no-tags"};
    append(arguments, Words{"--no-write-fetch-head", "--", url});
    append(arguments, references);
    return run_git(arguments);
  };
  const auto commit_of = [&](const std::string& name) {
    return first_line_of(
        run_git({"--git-dir", clone, "rev-parse", "--verify", name + "^{commit}"}));
  };

  run_git({"init", "--quiet", "--bare", "--template=", clone});
  const bool wants_head = revision.empty() || revision == "HEAD";
  const CommandResult fetched =
      fetch(wants_head ? Words{"+HEAD:refs/wanted"}
                       : Words{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"});
  if (fetched.exit_code != 0) {
    const std::string message = without_credentials(
        fmt::format("cannot fetch {}: {}", url, join(split(fetched.errors, "\n"), " ")), url);
    if (is_local || contains(fetched.errors, "not allowed")) throw UsageError(message);
    throw HostError(message);
  }
  std::string commit = commit_of(wants_head ? "refs/wanted" : revision);
  // Such as a pull request's head, which is on no branch.
  if (commit.empty() && fetch({"+" + revision + ":refs/wanted"}).exit_code == 0) {
    commit = commit_of("refs/wanted");
  }
  if (commit.empty()) {
    throw UsageError(
        without_credentials(fmt::format("{} has no commit, branch or tag {}", url, revision), url));
  }
  return commit;
}

void export_commit(const std::string& clone, const std::string& commit, const fs::path& to) {
  const TemporaryFolder scratch(to.parent_path());
  const CommandResult result =
      run_git({"--git-dir", clone, "--work-tree", to, "read-tree", "--reset", "-u", commit},
              {"GIT_INDEX_FILE=" + (scratch.path() / "index").string()});
  if (result.exit_code != 0) {
    throw HostError(fmt::format("cannot check out {}: {}", commit, first_error(result.errors)));
  }
}

/// Leaves out our own output, which lies inside the repository after `reprise auto . -o out`.
void copy_entry(const fs::path& from, const fs::path& to, const fs::path& skipped) {
  if (from.filename() == ".git" || (from / "").native().starts_with((skipped / "").native()))
    return;
  const fs::file_status status = fs::symlink_status(from);
  if (fs::is_directory(status)) {
    if (fs::exists(from / ".reprise-campaign")) return;
    for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
      copy_entry(entry.path(), to / entry.path().filename(), skipped);
    }
  } else if (fs::is_regular_file(status)) {
    copy_plain_file(from, to);
  } else if (fs::is_symlink(status)) {
    fs::create_directories(to.parent_path());
    fs::copy_symlink(from, to);
  }
}

Words names_in(const CommandResult& listing) {
  return listing.exit_code == 0 ? split(listing.output, std::string_view("\0", 1)) : Words();
}

Words tracked_files(const fs::path& root) {
  if (!find_on_path("git")) return {};
  return names_in(run_git({"-C", root, "ls-files", "-z", "--cached", "--recurse-submodules"}));
}

/// The top of a work tree, or a folder in one that git knows of.
bool is_under_git(const fs::path& root) {
  return fs::exists(root / ".git") || !tracked_files(root).empty();
}

/// Of those that were copied from `root`.
Words untracked_copies(const fs::path& root, const fs::path& copies) {
  if (!is_under_git(root)) return {};
  const Words listed = tracked_files(root);
  const std::set<std::string> tracked(listed.begin(), listed.end());
  Words names = list_files(copies);
  std::erase_if(names, [&](const std::string& name) { return tracked.contains(name); });
  return names;
}

/// Copies the files as they are, less those that git ignores. Returns the commit, if there is one.
std::string copy_folder(const fs::path& root, const fs::path& to) {
  const fs::path skipped = to.parent_path();
  CommandResult listed{.exit_code = 1};
  if (is_under_git(root)) {
    listed = run_git({"-C", root, "ls-files", "-z", "--cached", "--others", "--exclude-standard",
                      "--deduplicate"});
  }
  if (listed.exit_code != 0) {
    copy_entry(root, to, skipped);
    return "";
  }
  for (const std::string& name : names_in(listed)) {
    // The index is the repository's word, and may name a file behind a link or above the top.
    const fs::path file = root / name;
    std::error_code absent;
    const bool is_inside = file.native().starts_with((root / "").native()) &&
                           file == file.lexically_normal() &&
                           fs::canonical(file.parent_path(), absent) == file.parent_path();
    if (is_inside) copy_entry(file, to / name, skipped);
  }
  return first_line_of(run_git({"-C", root, "rev-parse", "--verify", "HEAD"}));
}

}  // namespace
}  // namespace reprise::source

namespace reprise {

proto::Checkout check_out(const fs::path& work, const proto::SourceLocation& location) {
  const std::string& url = location.url();
  const std::string& revision = location.revision();
  if (revision.starts_with('-') || revision.find_first_of(":* \n") != std::string::npos) {
    throw UsageError(fmt::format("{} is no commit, branch or tag", printable(revision)));
  }
  if (!fs::exists(url) && !contains(url, ":")) {
    throw UsageError(fmt::format("{}: no such folder, and not a git URL", printable(url)));
  }
  fs::create_directories(work);
  const fs::path files = fs::canonical(work) / "source";
  source::make_empty(files);

  proto::Checkout checkout;
  checkout.set_name(source::repository_name(url));
  const bool is_bare = fs::is_regular_file(url + "/HEAD") && fs::is_directory(url + "/objects");
  Words untracked;
  if (fs::is_directory(url) && !is_bare && revision.empty()) {
    checkout.set_commit(source::copy_folder(fs::canonical(url), files));
    untracked = source::untracked_copies(fs::canonical(url), files);
  } else {
    const std::string clone = files.parent_path() / "clone.git";
    checkout.set_commit(source::fetch_revision(clone, location));
    source::export_commit(clone, checkout.commit(), files);
    if (fs::exists(fs::symlink_status(files / ".gitmodules"))) {
      checkout.add_notes(
          "Submodules are not fetched. If the build needs them, name a folder that has them.");
    }
  }
  if (const Words removed = source::make_plain(files); !removed.empty()) {
    checkout.add_notes(fmt::format(
        "Left out {} symbolic links that name nothing inside the repository, such as {}.",
        removed.size(), printable(removed[0])));
  }
  fs::remove_all(files / source::kOwnFolder);
  source::UntrackedFiles::record(files, untracked);

  ContentKey key;
  for (const std::string& file : untracked) key.add(file);
  for (const std::string& file : source::list_files(files))
    key.add(file).add(read_file(files / file));
  checkout.set_content_hash(key.hex());
  return checkout;
}

}  // namespace reprise
