#pragma once

#include <string>

#include "base/files.h"

namespace reprise {

struct DomainDisk {
  fs::path path;
  std::string format;  ///< As qemu-img names it: "raw", "qcow2", ...
};

/// Asks libvirt, over a read-only connection, for a domain's first disk. An empty `uri` is
/// libvirt's default. Throws UsageError if the domain is unknown, running, or has no local disk.
DomainDisk first_disk_of_domain(const std::string& uri, const std::string& domain);

}  // namespace reprise
