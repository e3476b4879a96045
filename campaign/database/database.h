#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/files.h"
#include "campaign/patience.h"

namespace reprise::campaign {

/// A parameter or a cell.
struct SqlValue {
  SqlValue(std::string value) : text(std::move(value)) {}
  SqlValue(const char* value) : text(value) {}
  SqlValue(std::integral auto value) : text(std::to_string(value)), is_number(true) {}

  /// 0 for NULL.
  int64_t number() const;

  std::string text;
  bool is_number = false;
};
using SqlRow = std::vector<SqlValue>;
using SqlRows = std::vector<SqlRow>;

/// The database undid a transaction to end a deadlock.
class TransactionConflict : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

/// One connection, for one thread at a time. It takes the SQL that SQLite and PostgreSQL share,
/// with $1 for a parameter and now_ms() for the database's own clock, by which all hosts go.
class Database {
 public:
  virtual ~Database() = default;

  /// Throws Unavailable if the server is gone; the next call connects again.
  virtual SqlRows query(const std::string& sql, const SqlRow& parameters = {}) = 0;

  /// All of `work` takes effect, or none. It may be called more than once.
  void transaction(const std::function<void()>& work);

  /// Keeps other connections from changing the schema until the transaction ends.
  virtual void lock_schema() = 0;
  virtual bool has_table(const std::string& name) = 0;

 private:
  virtual void begin() = 0;
};

std::unique_ptr<Database> open_sqlite(const fs::path& file);
std::unique_ptr<Database> open_postgres(std::string url, std::string password);

/// The statements that make version N + 1 of version N, at index N. Append; never edit.
using Migrations = std::vector<std::vector<std::string>>;
Migrations schema_migrations();

/// Brings the schema up to date, in one transaction. Throws UsageError if it is newer.
void migrate(Database& database, const Migrations& migrations = schema_migrations());

}  // namespace reprise::campaign
