#include "campaign/database/database.h"

#include <charconv>

#include "base/log.h"

namespace reprise::campaign {
namespace {

void roll_back(Database& database) {
  try {
    database.query("ROLLBACK");
  } catch (const HostError& error) {
    log_debug("nothing to roll back: {}", error.what());
  }
}

}  // namespace

int64_t SqlValue::number() const {
  int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

void Database::transaction(const std::function<void()>& work) {
  for (int tries_left = 4;; --tries_left) {
    begin();
    try {
      work();
      query("COMMIT");
      return;
    } catch (const TransactionConflict&) {
      roll_back(*this);
      if (tries_left == 0) throw;
    } catch (...) {
      roll_back(*this);
      throw;
    }
  }
}

}  // namespace reprise::campaign
