#include "base/error.h"
#include "base/log.h"
#include "base/resources.h"
#include "guest_images/debian/apt.h"
#include "guest_images/debian/deb_file.h"
#include "guest_images/image.h"

namespace reprise {
namespace {

constexpr char kKernelMetaPackage[] = "linux-image-cloud-amd64";

void fetch_kernel_into(const fs::path& folder) {
  log_info("downloading {}, the guests' kernel, into the cache", kKernelMetaPackage);
  const TemporaryFolder downloads(cache_folder());
  download_package_behind(kKernelMetaPackage, downloads.path());
  for (const fs::path& deb : deb_files_in(downloads.path())) {
    visit_deb(deb, "data", [&](const std::string& path, const FileEntry& entry) {
      const bool wanted = path.starts_with("/boot/") || path.starts_with("/lib/modules/");
      if (wanted && S_ISREG(entry.mode)) write_file(folder / path.substr(1), entry.contents);
    });
  }
  if (!fs::exists(folder / "lib/modules")) {
    throw HostError(fmt::format("{} is not laid out as in Debian 12", kKernelMetaPackage));
  }
}

}  // namespace

KernelPackage kernel_package() {
  const fs::path folder = cache_folder() / kKernelMetaPackage;
  make_folder_once(folder, fetch_kernel_into);
  std::error_code missing;
  for (const auto& modules : fs::directory_iterator(folder / "lib/modules", missing)) {
    const std::string release = modules.path().filename();
    const fs::path image = folder / "boot" / ("vmlinuz-" + release);
    if (fs::exists(image)) return {release, image, modules.path()};
  }
  throw HostError(folder.string() + " holds no kernel; remove that folder to download it again");
}

}  // namespace reprise
