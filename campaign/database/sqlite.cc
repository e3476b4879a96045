#include <fmt/core.h>
#include <sqlite3.h>

#include <chrono>

#include "campaign/database/database.h"

namespace reprise::campaign {
namespace {

class SqliteDatabase : public Database {
 public:
  explicit SqliteDatabase(const fs::path& file) : file_(file) {
    sqlite3* opened = nullptr;
    const int code = sqlite3_open(file.c_str(), &opened);
    connection_.reset(opened);
    check(code);
    sqlite3_busy_timeout(opened, 30'000);
    check(sqlite3_create_function(opened, "now_ms", 0, SQLITE_UTF8, nullptr, give_time, nullptr,
                                  nullptr));
    check(sqlite3_exec(opened, "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr));
  }

  SqlRows query(const std::string& sql, const SqlRow& parameters) override {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
    for (size_t i = 0; i < parameters.size(); ++i) {
      const SqlValue& value = parameters[i];
      const int index = sqlite3_bind_parameter_index(statement, fmt::format("${}", i + 1).c_str());
      check(value.is_number ? sqlite3_bind_int64(statement, index, value.number())
                            : sqlite3_bind_text(statement, index, value.text.c_str(), -1, nullptr));
    }
    SqlRows rows;
    while (check(sqlite3_step(statement)) == SQLITE_ROW) {
      SqlRow& row = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(statement); ++column) {
        const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
        row.emplace_back(text != nullptr ? text : "");
      }
    }
    return rows;
  }

  // A transaction has the whole file.
  void lock_schema() override {}

  bool has_table(const std::string& name) override {
    return !query("SELECT 1 FROM sqlite_master WHERE name = $1", {name}).empty();
  }

 private:
  void begin() override { query("BEGIN IMMEDIATE", {}); }

  static void give_time(sqlite3_context* context, int /*count*/, sqlite3_value** /*arguments*/) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    sqlite3_result_int64(context, now / std::chrono::milliseconds(1));
  }

  int check(int code) const {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return code;
    const std::string message = file_.string() + ": " + sqlite3_errmsg(connection_.get());
    if (code == SQLITE_BUSY) throw Unavailable(message);
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT || code == SQLITE_CANTOPEN)
      throw UsageError(message);
    throw HostError(message);
  }

  fs::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const fs::path& file) {
  return std::make_unique<SqliteDatabase>(file);
}

}  // namespace reprise::campaign
