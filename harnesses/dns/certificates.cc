// Two accounts order, prove, collect, renew and revoke certificates by ACME, in any order and on
// each other's orders. Proofs are dns-01 records, which the authority reads from a real DNS server.
#include <set>

#include "acme.h"
#include "wire.h"

namespace {

using Names = std::set<std::string>;

/// The authority validates and signs in the background.
constexpr int64_t kBackgroundWorkMs = 100;

struct Account {
  acme::Key key;
  std::string identity;
  Names proved;  ///< Names, without "*.", for which it has ever published a proof.
};

struct Authorization {
  std::string url;
  std::string name;
  std::string challenge_url;
  std::string token;
};

struct Order {
  Account* owner = nullptr;
  std::string url;
  std::string finalize_url;
  Names names;
  std::vector<Authorization> authorizations;
  std::string certificate;  ///< In DER, once fetched.
};

const kit::Choice kUsers("user", "alice bob");
const kit::Choice kNames("name",
                         "a.cloud.test b.cloud.test *.a.cloud.test A.cloud.test x\\{64}.test ...");
const kit::Choice kRequests("request", "as-ordered extra-name other-name account-key cut-short");

kit::Json directory;
kit::Words nonces;
Order orders[2];
kit::Request last_accepted;

kit::Http& authority() {
  static kit::Http http = kit::http_at("acme");
  return http;
}

Account& account(const std::string& user) {
  static Account alice;
  static Account bob;
  return user == "alice" ? alice : bob;
}

std::string path_of(const std::string& url) {
  return url.substr(std::min(url.find('/', 8), url.size()));
}

kit::Request signed_request(const Account& by, const std::string& url, const std::string& payload) {
  if (nonces.empty()) {
    nonces.push_back(authority().get(path_of(directory["newNonce"].text())).header("Replay-Nonce"));
  }
  const std::string body = by.key.sign(by.identity, nonces.back(), url, payload);
  nonces.pop_back();
  return {
      "POST", path_of(url), body, {"Content-Type: application/jose+json", "User-Agent: reprise"}};
}

kit::Reply finish(const kit::Request& request, kit::Http::Ticket ticket) {
  kit::Reply reply = authority().finish(ticket);
  if (!reply.header("Replay-Nonce").empty()) nonces.push_back(reply.header("Replay-Nonce"));
  if (reply.ok()) last_accepted = request;
  return reply;
}

kit::Reply post(const Account& by, const std::string& url, const std::string& payload = "") {
  const kit::Request request = signed_request(by, url, payload);
  return finish(request, authority().start(request));
}

/// Sends a request that only an account with `has_right` may have accepted.
void act(const kit::Step& step, const std::string& url, const std::string& payload,
         bool has_right) {
  const kit::Request request = signed_request(account(step[0]), url, payload);
  const kit::Http::Ticket ticket = authority().start(request);
  step.then([=] {
    const bool is_accepted = finish(request, ticket).ok();
    KIT_CHECK("own-orders-only", has_right || !is_accepted, "%s took a request from a stranger",
              request.path.c_str());
    kit::sleep_ms(kBackgroundWorkMs);
  });
}

bool has_proved(const Account& who, const Names& names) {
  for (const std::string& name : names) {
    if (!who.proved.contains(name.substr(name.starts_with("*.") ? 2 : 0))) return false;
  }
  return true;
}

Authorization read_authorization(const Account& owner, const std::string& url) {
  const kit::Json found = post(owner, url).json();
  for (const kit::Json& challenge : found["challenges"].items()) {
    if (challenge["type"].text() != "dns-01") continue;
    return {url, dns::lower_case(found["identifier"]["value"].text()), challenge["url"].text(),
            challenge["token"].text()};
  }
  return {};
}

void fetch(Order& order) {
  if (order.owner == nullptr) return;
  const kit::Json state = post(*order.owner, order.url).json();
  kit::feature(state["status"].text());
  if (state["certificate"].text().empty()) return;
  const kit::Reply reply = post(*order.owner, state["certificate"].text());
  if (!reply.ok()) return;
  KIT_CHECK("proof-before-issue", has_proved(*order.owner, order.names),
            "a certificate for %s went to an account that proved nothing",
            order.names.begin()->c_str());
  const acme::Certificate certificate = acme::read_certificate(reply.body);
  Names names;
  for (const std::string& name : certificate.names) names.insert(dns::lower_case(name));
  KIT_CHECK("names-as-ordered", names == order.names,
            "the certificate has other names than its order");
  KIT_CHECK("one-certificate", order.certificate.empty() || order.certificate == certificate.der,
            "an order's certificate has changed");
  order.certificate = certificate.der;
}

const kit::Setup kRegister("", [] {
  authority().connect(4);
  directory = authority().get("/dir").json();
  for (Account* user : {&account("alice"), &account("bob")}) {
    user->identity = R"("jwk":)" + user->key.jwk();
    const kit::Reply reply =
        post(*user, directory["newAccount"].text(), R"({"termsOfServiceAgreed":true})");
    user->identity = R"("kid":)" + kit::quote(reply.header("Location"));
  }
});

const kit::Operation kOrder("", "order <user> <0..1> <name> <name>", [](const kit::Step& step) {
  Account& user = account(step[0]);
  kit::Words identifiers;
  for (const std::string& name : Names{step[2], step[3]}) {
    identifiers.push_back(kit::object({{"type", R"("dns")"}, {"value", kit::quote(name)}}));
  }
  const kit::Reply reply = post(user, directory["newOrder"].text(),
                                kit::object({{"identifiers", kit::array(identifiers)}}));
  if (!reply.ok()) return;
  Order& order = orders[step.number(1)];
  order = {&user,
           reply.header("Location"),
           reply.json()["finalize"].text(),
           {dns::lower_case(step[2]), dns::lower_case(step[3])},
           {},
           ""};
  for (const kit::Json& url : reply.json()["authorizations"].items()) {
    const Authorization authorization = read_authorization(user, url.text());
    if (!authorization.url.empty()) order.authorizations.push_back(authorization);
  }
});

const kit::Operation kPublish("", "publish <user> <0..1>", [](const kit::Step& step) {
  Account& user = account(step[0]);
  for (const Authorization& wanted : orders[step.number(1)].authorizations) {
    const std::string name = dns::name_of("_acme-challenge." + wanted.name);
    if (name.empty()) continue;
    const std::string proof = user.key.proof(wanted.token);
    const dns::Record record{name, dns::kTxt, dns::kInternet, 0,
                             dns::big_endian(proof.size(), 1) + proof};
    if (dns::update(dns::name_of("cloud.test"), {}, {record}).code == dns::kNoError) {
      user.proved.insert(wanted.name);
    }
  }
});

const kit::Operation kValidate("", "validate <user> <0..1> &", [](const kit::Step& step) {
  const Order& order = orders[step.number(1)];
  for (const Authorization& wanted : order.authorizations) {
    act(step, wanted.challenge_url, "{}", &account(step[0]) == order.owner);
  }
});

const kit::Operation kDeactivate("", "deactivate <user> <0..1> &", [](const kit::Step& step) {
  const Order& order = orders[step.number(1)];
  if (order.authorizations.empty()) return;
  act(step, order.authorizations[0].url, R"({"status":"deactivated"})",
      &account(step[0]) == order.owner);
});

const kit::Operation kFinalize("", "finalize <user> <0..1> <request> &", [](const kit::Step& step) {
  static const acme::Key server_key;
  const Order& order = orders[step.number(1)];
  if (order.owner == nullptr) return;
  kit::Words names(order.names.begin(), order.names.end());
  if (step[2] == "extra-name") names.emplace_back("bank.test");
  if (step[2] == "other-name") names[0] = "bank.test";
  std::string der = (step[2] == "account-key" ? order.owner->key : server_key).request_for(names);
  if (step[2] == "cut-short") der.pop_back();
  act(step, order.finalize_url, kit::object({{"csr", kit::quote(acme::base64url(der))}}),
      &account(step[0]) == order.owner);
});

const kit::Operation kFetch("", "fetch <0..1>",
                            [](const kit::Step& step) { fetch(orders[step.number(0)]); });

const kit::Operation kRevoke("", "revoke <user> <0..1> <0..11> &", [](const kit::Step& step) {
  const Order& order = orders[step.number(1)];
  if (order.certificate.empty()) return;
  act(step, directory["revokeCert"].text(),
      kit::object({{"certificate", kit::quote(acme::base64url(order.certificate))},
                   {"reason", std::to_string(step.number(2))}}),
      has_proved(account(step[0]), order.names));
});

const kit::Operation kReplay("", "replay", [](const kit::Step&) {
  KIT_CHECK("one-use-nonce", !authority().call(last_accepted).ok(), "%s took a request twice",
            last_accepted.path.c_str());
});

const kit::Invariant kEveryOrder("", kit::When::at_end, [] {
  for (Order& order : orders) fetch(order);
});

}  // namespace
