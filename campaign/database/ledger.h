#pragma once

#include "campaign/database/database.h"
#include "campaign/messages.h"

namespace reprise::campaign {

/// One campaign's part of a database, which several may share. Borrows the connection.
struct Ledger {
  Database& database;
  std::string campaign;

  /// $1 is the campaign's name, and `parameters` start at $2.
  SqlRows query(const std::string& sql, SqlRow parameters = {}) const {
    parameters.insert(parameters.begin(), campaign);
    return database.query(sql, parameters);
  }

  /// For a query whose first column is a message's JSON.
  template <typename Message>
  std::vector<Message> messages(const std::string& sql, SqlRow parameters = {}) const {
    const SqlRows rows = query(sql, std::move(parameters));
    std::vector<Message> found(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) read_message(rows[i][0].text, found[i]);
    return found;
  }

  /// Makes other transactions that do the same wait for the end of this one.
  void lock() const { query("UPDATE campaigns SET created = created WHERE campaign = $1"); }
};

}  // namespace reprise::campaign
