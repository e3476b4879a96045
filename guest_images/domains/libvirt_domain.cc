#include "guest_images/domains/libvirt_domain.h"

#include <fmt/core.h>
#include <libxml/parser.h>
#include <libxml/xpath.h>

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

/// The value of an XPath expression, as a string.
std::string value_in(const std::string& xml, const std::string& expression) {
  const std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)> document(
      xmlReadMemory(xml.data(), static_cast<int>(xml.size()), "", nullptr, XML_PARSE_NONET),
      xmlFreeDoc);
  const std::unique_ptr<xmlXPathContext, decltype(&xmlXPathFreeContext)> context(
      xmlXPathNewContext(document.get()), xmlXPathFreeContext);
  const std::unique_ptr<xmlXPathObject, decltype(&xmlXPathFreeObject)> value(
      xmlXPathEval(BAD_CAST("string(" + expression + ")").c_str(), context.get()),
      xmlXPathFreeObject);
  return value ? reinterpret_cast<const char*>(value->stringval) : "";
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
  if (value_in(xml, "/domain/vcpu") != "1") {
    log_warning("the domain `{}` has several vCPUs, but {}", domain, kWhyOneVcpu);
  }
  const auto of_disk = [&](const std::string& part) {
    return value_in(xml, "/domain/devices/disk[@device='disk'][1]/" + part);
  };
  const std::string pool = of_disk("source/@pool");
  const std::string path = pool.empty() ? of_disk("source/@file") + of_disk("source/@dev")
                                        : libvirt.volume_path(pool, of_disk("source/@volume"));
  if (path.empty())
    throw UsageError("the first disk of the domain `" + domain + "` is missing or is not local");
  const std::string format = of_disk("driver/@type");
  return {path, format.empty() ? "raw" : format};
}

}  // namespace reprise
