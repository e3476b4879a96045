#pragma once

#include <dlfcn.h>

#include <string>

#include "base/error.h"

namespace reprise {

/// A library that is loaded when it is needed, so that other commands neither require it nor pay
/// for it at start-up. It stays loaded, since it may have left threads and exit handlers behind.
class SharedObject {
 public:
  SharedObject(const std::string& name, const std::string& package)
      : handle_(::dlopen(name.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) throw HostError("cannot load " + name + "; install " + package);
  }

  template <typename Type>
  Type* symbol(const char* name) const {
    void* address = ::dlsym(handle_, name);
    if (address == nullptr) throw HostError(::dlerror());
    return reinterpret_cast<Type*>(address);
  }

 private:
  void* handle_;
};

}  // namespace reprise
