#include "guest_images/toolchain/tokio.h"

#include "base/log.h"
#include "base/text.h"

namespace reprise {

void check_tokio(std::string_view package_id, const fs::path& library) {
  constexpr uint64_t kNewestMinor = 55;
  const std::string_view version = package_id.substr(package_id.find_last_of("@#") + 1);
  // agents/rust/rustc_wrapper.sh leaves its edited copy beside the library.
  const fs::path copy = library.parent_path() /
                        (std::string(text_after(library.stem().native(), "lib")) + ".ordered");
  if (!fs::exists(copy)) {
    log_warning(
        "tokio {} is built as it is, so the order of its tasks and the choices of `select!` will "
        "NOT be searched, only its threads. That needs a release from 1.38 to 1.{}: see `cargo "
        "update tokio --precise`. If it is one, remove {} once",
        version, kNewestMinor, library.parent_path().parent_path().native());
  } else if (leading_number(text_after(version, ".")) > kNewestMinor) {
    log_warning(
        "tokio {} is newer than 1.{}, the last that Reprise was tried with. Every hook fits it, "
        "but whatever it has added is not searched",
        version, kNewestMinor);
  }
}

}  // namespace reprise
