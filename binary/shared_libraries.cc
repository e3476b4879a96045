#include "binary/shared_libraries.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <deque>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "binary/elf_file.h"

namespace reprise {
namespace {

using Folders = std::vector<std::string>;

constexpr int kMaxLinkDepth = 40;
constexpr int kMaxIncludeDepth = 4;

void append_folders(Folders& to, const Folders& more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::string expand_loader_tokens(std::string text, const std::string& origin) {
  const std::pair<std::string_view, std::string_view> tokens[] = {
      {"${ORIGIN}", origin},
      {"$ORIGIN", origin},
      {"${LIB}", "lib/x86_64-linux-gnu"},
      {"$LIB", "lib/x86_64-linux-gnu"},
      {"${PLATFORM}", "x86_64"},
      {"$PLATFORM", "x86_64"}};
  for (const auto& [token, value] : tokens) {
    for (size_t at = text.find(token); at != std::string::npos;
         at = text.find(token, at + value.size())) {
      text.replace(at, token.size(), value);
    }
  }
  return text;
}

/// The folders that ldconfig would put in the loader's cache.
void read_loader_config(const fs::path& root, const fs::path& config, int depth, Folders& folders) {
  const std::optional<fs::path> file = resolve_under(root, config);
  if (!file || !fs::is_regular_file(*file) || depth > kMaxIncludeDepth) return;
  for (const std::string& line : split(read_text_file(*file), "\n")) {
    const Folders words = split(line.substr(0, line.find('#')), " \t");
    if (words.size() == 1) folders.push_back(words[0]);
    if (words.size() != 2 || words[0] != "include") continue;
    const fs::path pattern = config.parent_path() / words[1];
    const std::optional<fs::path> folder = resolve_under(root, pattern.parent_path());
    if (!folder) continue;
    std::set<fs::path> names;
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(*folder, unreadable)) {
      const fs::path name = entry.path().filename();
      if (fnmatch(pattern.filename().c_str(), name.c_str(), 0) == 0) names.insert(name);
    }
    for (const fs::path& name : names) {
      read_loader_config(root, pattern.parent_path() / name, depth + 1, folders);
    }
  }
}

/// Walks DT_NEEDED breadth first, with glibc's search order.
class LibraryWalk {
 public:
  explicit LibraryWalk(const LibrarySearch& search) : search_(search), loaded_(search.provided) {
    for (const fs::path& root : search.roots) {
      read_loader_config(root, "/etc/ld.so.conf", 0, system_folders_);
    }
    append_folders(system_folders_,
                   {"/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64",
                    "/lib/i386-linux-gnu", "/lib32", "/usr/lib32", "/lib", "/usr/lib"});
  }

  std::vector<SharedLibrary> run(ByteView program, const std::string& path) {
    const Object first{path, ElfFile(program, path).linkage(), {}};
    pending_.push_back(first);
    is_64_bit_ = is_x86_64_elf(program);
    if (const std::string& interpreter = first.links.interpreter; !interpreter.empty()) {
      if (!try_load(interpreter, interpreter, {})) missing(first, interpreter);
      found_.back().is_interpreter = true;
      if (interpreter.find("/ld-musl-") != std::string::npos) search_as_musl();
    }
    for (; !pending_.empty(); pending_.pop_front()) load_needs(pending_.front());
    return std::move(found_);
  }

 private:
  struct Object {
    std::string path;
    ElfLinkage links;
    Folders inherited_rpath;  ///< Unlike DT_RUNPATH, DT_RPATH serves indirect needs too.
  };

  /// Its loader is the C library too.
  void search_as_musl() {
    loaded_.insert({"libc.so", "libc.musl-x86_64.so.1", "libc.musl-x86.so.1"});
    system_folders_.insert(system_folders_.begin(), "/usr/lib/x86_64-linux-musl");
  }

  void load_needs(const Object& object) {
    const std::string origin = fs::path(object.path).parent_path();
    const bool has_runpath = !object.links.runpath.empty();
    Folders rpath;
    if (!has_runpath) rpath = split(expand_loader_tokens(object.links.rpath, origin), ":");
    append_folders(rpath, object.inherited_rpath);

    Folders folders = has_runpath ? Folders{} : rpath;
    append_folders(folders, search_.library_path);
    append_folders(folders, split(expand_loader_tokens(object.links.runpath, origin), ":"));
    append_folders(folders, system_folders_);

    for (const std::string& name : object.links.needed) {
      if (name.find('/') != std::string::npos && !loaded_.contains(name)) {
        try_load(name, expand_loader_tokens(name, origin), rpath);
      } else {
        for (const std::string& folder : folders) {
          if (loaded_.contains(name) || try_load(name, fs::path(folder) / name, rpath)) break;
        }
      }
      if (!loaded_.contains(name)) missing(object, name);
    }
  }

  bool try_load(const std::string& name, const fs::path& place, const Folders& rpath) {
    const fs::path path = "/" / place;
    for (const fs::path& root : search_.roots) {
      const std::optional<fs::path> file = resolve_under(root, path);
      if (!file || !fs::is_regular_file(*file)) continue;
      const Bytes bytes = read_file(*file);
      // The loader skips other architectures too.
      if (!is_x86_elf(bytes) || is_x86_64_elf(bytes) != is_64_bit_) continue;
      pending_.push_back({path.lexically_normal(), ElfFile(bytes, *file).linkage(), rpath});
      loaded_.insert({name, pending_.back().links.soname});
      found_.push_back({name, pending_.back().path, *file});
      return true;
    }
    return false;
  }

  [[noreturn]] static void missing(const Object& object, const std::string& name) {
    throw UsageError(fmt::format(
        "{} needs {}, which is not in its search path or the system's library folders; install it "
        "or add it to the image",
        object.path, name));
  }

  const LibrarySearch& search_;
  bool is_64_bit_ = true;
  Folders system_folders_;
  std::deque<Object> pending_;
  std::set<std::string> loaded_;
  std::vector<SharedLibrary> found_;
};

}  // namespace

std::optional<fs::path> resolve_under(const fs::path& root, const fs::path& path) {
  std::deque<fs::path> rest(path.begin(), path.end());
  fs::path inside;
  std::error_code error;
  for (int links = 0; !rest.empty();) {
    const fs::path part = std::move(rest.front());
    rest.pop_front();
    if (part.has_root_directory()) {
      inside.clear();
    } else if (part == "..") {
      inside = inside.parent_path();
    } else if (!part.empty() && part != ".") {
      const fs::file_status status = fs::symlink_status(root / inside / part, error);
      if (error || !fs::exists(status)) return std::nullopt;
      if (!fs::is_symlink(status)) {
        inside /= part;
        continue;
      }
      const fs::path target = fs::read_symlink(root / inside / part, error);
      if (error || ++links > kMaxLinkDepth) return std::nullopt;
      rest.insert(rest.begin(), target.begin(), target.end());
    }
  }
  return root / inside;
}

std::vector<SharedLibrary> shared_libraries(ByteView program, const std::string& path,
                                            const LibrarySearch& search) {
  return LibraryWalk(search).run(program, path);
}

}  // namespace reprise
