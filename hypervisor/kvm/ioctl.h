#pragma once

// Some releases of the headers put an empty struct before each flexible array. In C++ that takes a
// byte, which changes the structures' sizes and with them the ioctl numbers.
#include <linux/stddef.h>
#undef __DECLARE_FLEX_ARRAY
#define __DECLARE_FLEX_ARRAY(type, name) type name[]

#include <linux/kvm.h>
#include <sys/ioctl.h>

#include <cerrno>

#include "base/error.h"
#include "base/fd.h"

namespace reprise {

static_assert(sizeof(kvm_cpuid2) == 8 && sizeof(kvm_msrs) == 8 && sizeof(kvm_xsave) == 4096);

/// Throws HostError, naming the request, if it fails.
template <typename Argument>
int checked_ioctl(const Fd& fd, unsigned long request, const char* name, Argument argument) {
  int result = 0;
  do {
    result = ::ioctl(fd.get(), request, argument);
  } while (result < 0 && errno == EINTR);
  if (result < 0) throw_errno(name);
  return result;
}

/// Room for a KVM structure that ends in a flexible array of `count` entries.
template <typename Head, typename Entry>
class WithEntries {
 public:
  explicit WithEntries(size_t count) : words_((sizeof(Head) + count * sizeof(Entry) + 7) / 8) {}
  Head* head() { return reinterpret_cast<Head*>(words_.data()); }
  Entry& operator[](size_t i) { return reinterpret_cast<Entry*>(head() + 1)[i]; }

 private:
  std::vector<uint64_t> words_;
};

}  // namespace reprise

#define REPRISE_IOCTL(fd, request, argument) checked_ioctl(fd, request, #request, argument)
