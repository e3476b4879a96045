#include "guest_images/domains/libvirt_domain.h"

#include <fmt/core.h>

#include <memory>

#include "base/log.h"
#include "guest_images/domains/shared_object.h"
#include "model/one_vcpu.h"

namespace reprise {
namespace {

/// The few calls that we make. All of their objects are opaque, and libvirt's ABI never changes.
class Libvirt {
 public:
  using Object = std::unique_ptr<void, int (*)(void*)>;

  explicit Libvirt(const std::string& uri) : connection_(connect(uri)) {}

  Object domain(const std::string& name) const {
    return look_up("virDomainLookupByName", "virDomainFree", connection_, name);
  }

  bool is_running(const Object& domain) const {
    return library_.symbol<int(void*)>("virDomainIsActive")(domain.get()) == 1;
  }

  std::string xml_of(const Object& domain) const {
    return take(library_.symbol<char*(void*, unsigned)>("virDomainGetXMLDesc")(domain.get(), 0));
  }

  std::string volume_path(const std::string& pool_name, const std::string& name) const {
    const Object pool =
        look_up("virStoragePoolLookupByName", "virStoragePoolFree", connection_, pool_name);
    const Object volume = look_up("virStorageVolLookupByName", "virStorageVolFree", pool, name);
    return take(library_.symbol<char*(void*)>("virStorageVolGetPath")(volume.get()));
  }

 private:
  [[noreturn]] void fail(const std::string& what) const {
    throw UsageError(fmt::format("libvirt cannot {}: {}", what,
                                 library_.symbol<const char*()>("virGetLastErrorMessage")()));
  }

  Object connect(const std::string& uri) const {
    using Handler = void(void*, void*);
    // The default handler would print each error a second time.
    library_.symbol<void(void*, Handler*)>("virSetErrorFunc")(nullptr, [](void*, void*) {});
    const auto open = library_.symbol<void*(const char*)>("virConnectOpenReadOnly");
    void* connection = open(uri.empty() ? nullptr : uri.c_str());
    if (connection == nullptr) fail("connect to " + (uri.empty() ? "its default URI" : uri));
    return {connection, library_.symbol<int(void*)>("virConnectClose")};
  }

  Object look_up(const char* finder, const char* releaser, const Object& parent,
                 const std::string& name) const {
    void* found = library_.symbol<void*(void*, const char*)>(finder)(parent.get(), name.c_str());
    if (found == nullptr) fail("find `" + name + "`");
    return {found, library_.symbol<int(void*)>(releaser)};
  }

  std::string take(char* text) const {
    if (text == nullptr) fail("describe the domain");
    return std::unique_ptr<char, void (*)(void*)>(text, std::free).get();
  }

  SharedObject library_{"libvirt.so.0", "libvirt0"};
  Object connection_;
};

/// An attribute of the first such element. libvirt writes XML in one form only, so a search will
/// do.
std::string xml_attribute(std::string_view xml, std::string_view element, std::string_view name) {
  const size_t open = xml.find(fmt::format("<{} ", element));
  if (open == std::string_view::npos) return "";
  const std::string_view tag = xml.substr(open, xml.find('>', open) - open);
  const size_t key = tag.find(fmt::format(" {}='", name));
  if (key == std::string_view::npos) return "";
  const size_t start = key + name.size() + 3;
  std::string value(tag.substr(start, tag.find('\'', start) - start));
  constexpr std::pair<std::string_view, char> kEntities[] = {
      {"&lt;", '<'}, {"&gt;", '>'}, {"&apos;", '\''}, {"&quot;", '"'}, {"&amp;", '&'}};
  for (const auto& [entity, character] : kEntities) {
    for (size_t at = 0; (at = value.find(entity, at)) != std::string::npos; ++at) {
      value.replace(at, entity.size(), 1, character);
    }
  }
  return value;
}

}  // namespace

DomainDisk first_disk_of_domain(const std::string& uri, const std::string& domain) {
  const Libvirt libvirt(uri);
  const Libvirt::Object handle = libvirt.domain(domain);
  if (libvirt.is_running(handle)) {
    throw UsageError("the domain `" + domain + "` is running, so its disk is changing; stop it");
  }
  const std::string xml = libvirt.xml_of(handle);
  // Only its files are taken, so its machine is no request of the user's to refuse.
  if (xml.find(">1</vcpu>") == std::string::npos) {
    log_warning("the domain `{}` has several vCPUs, but {}", domain, kWhyOneVcpu);
  }
  for (size_t at = 0; (at = xml.find("<disk ", at)) != std::string::npos; ++at) {
    const std::string disk = xml.substr(at, xml.find("</disk>", at) - at);
    if (xml_attribute(disk, "disk", "device") != "disk") continue;
    const auto source = [&](std::string_view name) { return xml_attribute(disk, "source", name); };
    const std::string path = source("pool").empty()
                                 ? source("file") + source("dev")
                                 : libvirt.volume_path(source("pool"), source("volume"));
    if (path.empty()) break;
    const std::string format = xml_attribute(disk, "driver", "type");
    return {path, format.empty() ? "raw" : format};
  }
  throw UsageError("the first disk of the domain `" + domain + "` is missing or is not local");
}

}  // namespace reprise
