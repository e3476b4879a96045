#include "autoharness/build/programs.h"

#include "autoharness/tree.h"
#include "base/error.h"
#include "base/log.h"

namespace reprise::source {
namespace {

void refuse_if_hidden(const std::string& path, bool must_be_file) {
  std::error_code absent;
  const std::string real = fs::canonical(fs::path("/") / path, absent);
  if (real.empty() || (must_be_file && !fs::is_regular_file(real))) return;
  if (real.starts_with("/usr/") || real.starts_with("/lib/") || real.starts_with("/lib64/")) return;
  throw UsageError(fmt::format(
      "the program names {}, which is outside the repository and the sandbox", printable(path)));
}

std::string tool_output(const Sandbox& sandbox, const Words& command) {
  Finished finished = sandbox.run(command);
  if (!finished.ok()) throw UsageError("cannot read the program: " + first_error(finished.output));
  return std::move(finished.output);
}

}  // namespace

Words check_program(const Sandbox& sandbox, const std::string& program) {
  const bool is_guarded = sandbox.kind() != "none";
  // Libraries, search paths and the interpreter stand in brackets.
  for (const std::string& line :
       split(tool_output(sandbox, {"llvm-readelf-19", "-d", "-l", program}), "\n")) {
    const size_t bracket = line.find('[');
    if (bracket == std::string::npos || !is_guarded) continue;
    for (const std::string& word :
         split(line.substr(bracket + 1, line.rfind(']') - bracket - 1), ":")) {
      const std::string path =
          replaced(replaced(word.substr(word.starts_with(' ') ? 1 : 0), "${ORIGIN}", "/out"),
                   "$ORIGIN", "/out");
      if (contains(path, "/") || contains(line, "path: [")) refuse_if_hidden(path, false);
    }
  }
  Words files;
  for (const std::string& line :
       split(tool_output(sandbox, {"llvm-dwarfdump-19", "--show-sources", program}), "\n")) {
    const std::string path = fs::path(line).lexically_normal();
    if (path.starts_with('/')) {
      if (is_guarded) refuse_if_hidden(line, true);
    } else if (!path.starts_with("..") && fs::is_regular_file(sandbox.tree() / path)) {
      files.push_back(path);
    }
  }
  return files;
}

}  // namespace reprise::source
