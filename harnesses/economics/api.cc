// A usage API on InfluxDB. The biller writes, totals and deletes charges, and the totals are
// checked. A tenant, who has a database of its own, sends whatever it likes and must not reach the
// biller's.
#include <map>

#include "kit.h"

namespace {

constexpr int64_t kEpochMinutes = 1'735'689'600 / 60;
/// A tag on every charge, which no input spells.
constexpr char kAccount[] = "account7f3a9c51";

const kit::Choice kAmounts("amount", "0 1 -1 60 4294967296 1000000000000");
const kit::Choice kCallers("caller", "tenant nobody");
const kit::Choice kDatabases("database", "scratch billing \\e ...");
const kit::Choice kSeries("series", R"(m m,a=b charge,vm=0 m,a=b,a=c m\\,x,t=\\= ...)");
const kit::Choice kFields("fields",
                          R"(v=1 v=1i v="s",w=t amount=9i v=1e999 v=9223372036854775808i ...)");
const kit::Choice kTimes("time", R"(\e 0 1735689600000000000 9223372036854775807 ...)");
const kit::Choice kHeads("head",
                         "SELECT+* SELECT+mean(v) SELECT+top(v,2) SELECT+derivative(max(v)) "
                         "SELECT+v/0 SELECT+*+INTO+billing..charge EXPLAIN+SELECT+v "
                         "SHOW+SERIES SHOW+FIELD+KEYS DELETE DROP+SERIES ...");
const kit::Choice kSources("source", "m /.*/ charge billing..charge (SELECT+v+FROM+m) ...");
const kit::Choice kTails(
    "tail",
    "\\e WHERE+v>0+OR+a=~/b/ WHERE+time>now()-1h+GROUP+BY+time(7m)+fill(linear) "
    "GROUP+BY+*+SLIMIT+1 ORDER+BY+time+DESC+LIMIT+1+OFFSET+1 ;SHOW+USERS ...");

std::map<std::pair<int64_t, int64_t>, int64_t> charges;  ///< By VM and minute.

kit::Http& influx() {
  static kit::Http http = kit::http_at("api");
  return http;
}

/// A "+" stands for a space, as in a form.
std::string form_encoded(const std::string& text) {
  std::string encoded;
  for (const uint8_t byte : text) {
    encoded += kit::format(isalnum(byte) != 0 || byte == '+' ? "%c" : "%%%02X", byte);
  }
  return encoded;
}

std::string path(const char* route, const std::string& user, const std::string& database) {
  const std::string login = user == "nobody" ? "" : "&u=" + user + "&p=" + user;
  return kit::format("/%s?db=%s%s", route, form_encoded(database).c_str(), login.c_str());
}

kit::Request query(const std::string& user, const std::string& database, const std::string& text) {
  return {"POST",
          path("query", user, database) + "&epoch=m",
          "q=" + form_encoded(text),
          {"Content-Type: application/x-www-form-urlencoded"}};
}

std::string where(int64_t vm, int64_t from, int64_t to) {
  return kit::format("FROM charge WHERE vm='%ld' AND time>=%ldm AND time<%ldm", vm,
                     kEpochMinutes + from, kEpochMinutes + to);
}

void check_total(int64_t vm, int64_t from, int64_t to, int64_t bucket_minutes) {
  const std::string text = "SELECT sum(amount) " + where(vm, from, to) +
                           kit::format(" GROUP BY time(%ldm)", bucket_minutes);
  const kit::Json result = influx().call(query("biller", "billing", text)).json()["results"].at(0);
  int64_t difference = 0;
  for (const kit::Json& row : result["series"].at(0)["values"].items())
    difference += row.at(1).integer();
  for (const auto& [key, amount] : charges) {
    if (key.first == vm && key.second >= from && key.second < to) difference -= amount;
  }
  KIT_CHECK("true-total", difference == 0,
            "the total of VM %ld from minute %ld to %ld is out by %ld", vm, from, to, difference);
}

void intrude(const kit::Step& step, const kit::Request& request) {
  const kit::Http::Ticket ticket = influx().start(request);
  step.then([=] {
    const kit::Reply reply = influx().finish(ticket);
    KIT_CHECK("login-required", step[0] != "nobody" || !reply.ok(), "%s needs no login",
              request.path.c_str());
    KIT_CHECK("tenants-apart", !kit::contains(reply.body, kAccount),
              "a tenant has read the biller's data");
  });
}

const kit::Setup kCreateUsers("", [] {
  influx().connect(3);
  influx().call(
      query("nobody", "", "CREATE USER biller WITH PASSWORD 'biller' WITH ALL PRIVILEGES"));
  influx().call(query("biller", "",
                      "CREATE DATABASE billing; CREATE DATABASE scratch; "
                      "CREATE USER tenant WITH PASSWORD 'tenant'; GRANT ALL ON scratch TO tenant"));
});

const kit::Operation kCharge("", "charge <0..1> <0..9> <amount>", [](const kit::Step& step) {
  const std::string line =
      kit::format("charge,owner=%s,vm=%s amount=%si %ld", kAccount, step[0].c_str(),
                  step[2].c_str(), kEpochMinutes + step.number(1));
  if (influx().post(path("write", "biller", "billing") + "&precision=m", line).ok()) {
    charges[{step.number(0), step.number(1)}] = step.number(2);
  }
});

const kit::Operation kRefund("", "refund <0..1> <0..9> <0..10>", [](const kit::Step& step) {
  const std::string text = "DELETE " + where(step.number(0), step.number(1), step.number(2));
  const kit::Reply reply = influx().call(query("biller", "billing", text));
  if (!reply.ok() || reply.json()["results"].at(0)["error"].exists()) return;
  for (int64_t minute = step.number(1); minute < step.number(2); ++minute) {
    charges.erase({step.number(0), minute});
  }
});

const kit::Operation kTotal("", "total <0..1> <0..9> <0..10> <1..7>", [](const kit::Step& step) {
  check_total(step.number(0), step.number(1), step.number(2), step.number(3));
});

const kit::Operation kWrite("", "write <caller> <database> <series> <fields> <time> &",
                            [](const kit::Step& step) {
                              intrude(step, {"POST", path("write", step[0], step[1]),
                                             step[2] + ' ' + step[3] + ' ' + step[4]});
                            });

const kit::Operation kQuery("", "query <caller> <database> <head> <source> <tail> &",
                            [](const kit::Step& step) {
                              intrude(step, query(step[0], step[1],
                                                  step[2] + " FROM " + step[3] + ' ' + step[4]));
                            });

const kit::Invariant kEveryTotal("", kit::When::at_end, [] {
  for (const int64_t vm : {0, 1}) check_total(vm, 0, 10, 10);
});

}  // namespace
