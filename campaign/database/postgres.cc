#include <postgresql/libpq-fe.h>

#include <cstdlib>

#include "base/http/loopback.h"
#include "campaign/database/database.h"

namespace reprise::campaign {
namespace {

std::string in_postgres_dialect(std::string sql) {
  constexpr std::string_view kNow = "now_ms()";
  for (size_t at = 0; (at = sql.find(kNow, at)) != std::string::npos;)
    sql.replace(at, kNow.size(), "(1000 * date_part('epoch', clock_timestamp()))::bigint");
  return sql;
}

std::string from_environment(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

bool stays_on_this_host(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); option && option->keyword; ++option) {
    const std::string_view name = option->keyword;
    if (name != "host" && name != "hostaddr") continue;
    const std::string host =
        option->val ? option->val : from_environment(name == "host" ? "PGHOST" : "PGHOSTADDR", "");
    const bool is_socket = host.empty() || (host[0] == '/' && host.find(',') == std::string::npos);
    if (!is_socket && !is_loopback_host(host)) return false;
  }
  return true;
}

/// libpq's own default, if the user has made one. Else those of the system.
std::string postgres_authorities() {
  const fs::path own = fs::path(from_environment("HOME", "/")) / ".postgresql/root.crt";
  std::error_code unreadable;
  return from_environment(
      "PGSSLROOTCERT",
      fs::exists(own, unreadable)
          ? own.string()
          : from_environment("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt"));
}

class PostgresDatabase : public Database {
 public:
  PostgresDatabase(std::string url, std::string password)
      : url_(std::move(url)), password_(std::move(password)) {}

  SqlRows query(const std::string& sql, const SqlRow& parameters) override {
    if (!connection_) connect();
    std::vector<const char*> values;
    values.reserve(parameters.size());
    for (const SqlValue& value : parameters) values.push_back(value.text.c_str());
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
        PQexecParams(connection_.get(), in_postgres_dialect(sql).c_str(),
                     static_cast<int>(values.size()), nullptr, values.data(), nullptr, nullptr, 0),
        PQclear);
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) fail(result.get());
    SqlRows rows(PQntuples(result.get()));
    for (size_t row = 0; row < rows.size(); ++row) {
      for (int column = 0; column < PQnfields(result.get()); ++column)
        rows[row].emplace_back(PQgetvalue(result.get(), static_cast<int>(row), column));
    }
    return rows;
  }

  void lock_schema() override { query("SELECT pg_advisory_xact_lock(hashtext('reprise'))", {}); }

  bool has_table(const std::string& name) override {
    return !query("SELECT to_regclass($1)", {name})[0][0].text.empty();
  }

 private:
  void begin() override { query("BEGIN", {}); }

  void connect() {
    // The URL comes last, so that its own settings win. The timeouts notice a host that vanished.
    // By itself libpq checks no certificate, and goes on without TLS if the server offers none.
    const std::string mode =
        from_environment("PGSSLMODE", stays_on_this_host(url_) ? "" : "verify-full");
    const std::string authorities = mode.empty() ? "" : postgres_authorities();
    const char* keys[] = {"connect_timeout",  "keepalives_idle",
                          "tcp_user_timeout", "client_encoding",
                          "application_name", "password",
                          "sslmode",          "sslrootcert",
                          "dbname",           nullptr};
    const char* values[] = {"10",         "15",
                            "30000",      "UTF8",
                            "reprise",    password_.c_str(),
                            mode.c_str(), authorities.c_str(),
                            url_.c_str(), nullptr};
    connection_.reset(PQconnectdbParams(keys, values, 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) fail(nullptr);
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  }

  [[noreturn]] void fail(const PGresult* result) {
    std::string message = std::string("PostgreSQL: ") + PQerrorMessage(connection_.get());
    message.resize(std::min(message.find('\n'), message.size()));
    const char* field = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const std::string_view state = field != nullptr ? field : "08";
    if (state.starts_with("40")) throw TransactionConflict(message);
    // A lost connection, a lack of resources, a shutdown, or a primary that became a standby.
    const bool passes = state.starts_with("08") || state.starts_with("53") ||
                        state.starts_with("57") || state == "25006";
    if (!passes && PQstatus(connection_.get()) == CONNECTION_OK) throw HostError(message);
    connection_.reset();
    throw Unavailable(message);
  }

  std::string url_;
  std::string password_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
};

}  // namespace

std::unique_ptr<Database> open_postgres(std::string url, std::string password) {
  return std::make_unique<PostgresDatabase>(std::move(url), std::move(password));
}

}  // namespace reprise::campaign
