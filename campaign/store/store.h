#pragma once

#include <memory>
#include <string>

#include "base/error.h"
#include "base/files.h"

namespace reprise::campaign {

/// The store does not have an object, or has other bytes under its address.
class LostObject : public HostError {
 public:
  using HostError::HostError;
};

/// Files that never change, each under its address: the SHA-256 of its bytes. For any thread. A
/// call may throw Unavailable.
class Store {
 public:
  virtual ~Store() = default;

  virtual void put(const fs::path& file, const std::string& address) = 0;

  /// A file on this host, checked against the address. Read it or link to it, but never write it.
  virtual fs::path fetch(const std::string& address) = 0;

  virtual void remove(const std::string& address) = 0;
};

std::unique_ptr<Store> folder_store(fs::path folder);

struct S3Options {
  std::string url;  ///< Of the bucket, and any prefix in it.
  std::string region;
  std::string key_id;
  std::string secret_key;
  std::string session_token;
  fs::path cache;
};

std::unique_ptr<Store> s3_store(S3Options options);

/// Returns `address`. Throws LostObject unless it is one, so that it is safe in a path or a URL.
std::string checked_address(const std::string& address);

}  // namespace reprise::campaign
