#include "scaling_judge.h"

#include <algorithm>

namespace plane {
namespace {

constexpr int kChecksToEvict = 3;
constexpr int kStatusAttempts = 20;
constexpr size_t kMaxPlaces = 8;

struct Status {
  int64_t operation = 0;
  kit::Words phases;
  bool rolled_back = false;
  size_t target = 0, least = 0, most = 0;
  kit::Words ids, addresses;

  std::string phase() const { return phases.empty() ? "Completed" : phases.back(); }
  bool is_undone() const { return rolled_back || phase() == "Canceled"; }
  bool is_idle() const { return is_undone() || phase() == "Completed"; }

  std::string members() const {
    std::string text;
    for (size_t i = 0; i < ids.size(); ++i) text += '[' + ids[i] + ' ' + addresses[i] + ']';
    return text;
  }
};

/// A request of the current step, unless it was refused.
struct Asked {
  std::string route;
  kit::Json body;
  bool is_accepted;
};

kit::Http scaler("10.0.0.254", 3005);
Status known;
std::vector<Asked> asked;
kit::Json replied_status;  ///< From the step's only reply, if it has one.
bool has_step = false;
bool is_used = false;

std::string members_before_operation;  ///< Empty if overlapping requests have hidden it.
kit::Words backed_up_members;
std::string backup_text;
/// By place in the list of members: at most how many checks in a row have failed.
int failed_checks[kMaxPlaces];

Status status_in(const kit::Json& json) {
  Status status;
  status.operation = json["operation"].integer();
  for (const kit::Json& phase : json["phases"].items()) status.phases.push_back(phase.text());
  status.rolled_back = json["rolled_back"].is_true();
  status.target = json["target"].integer();
  status.least = json["min"].integer();
  status.most = json["max"].integer();
  for (const kit::Json& member : json["members"].items()) {
    status.ids.push_back(kit::format("%ld", member["id"].integer()));
    status.addresses.push_back(member["ip"].text());
  }
  return status;
}

Status read_status() {
  for (int attempt = 0; attempt < kStatusAttempts; ++attempt) {
    const kit::Reply reply = scaler.get("/v1/scaling/status");
    if (reply.ok()) return status_in(reply.json());
  }
  reprise_fail("the scaler does not give its status");
}

int count_asked(std::string_view route) {
  int count = 0;
  for (const Asked& request : asked) count += request.route == route;
  return count;
}

void check_cluster(const Status& status) {
  const size_t size = status.ids.size();
  KIT_CHECK("size-within-policy", size >= status.least && size <= status.most,
            "%zu members, with a policy of %zu to %zu", size, status.least, status.most);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < i; ++j) {
      KIT_CHECK("unique-members",
                status.ids[i] != status.ids[j] && status.addresses[i] != status.addresses[j], "%s",
                status.members().c_str());
    }
  }
}

void check_phases(const Status& next) {
  static const kit::Words order = kit::split(kPhasesInOrder);
  for (size_t i = 0; i < next.phases.size(); ++i) {
    const std::string& phase = next.phases[i];
    const bool may_break_off = i > 0 && i + 1 == next.phases.size();
    KIT_CHECK("phases-in-order",
              i < order.size() && (phase == order[i] ||
                                   (may_break_off && (phase == "Failed" || phase == "Canceled"))),
              "phase %zu is %s", i + 1, phase.c_str());
  }
  const size_t past = known.phases.size();
  KIT_CHECK("phases-in-order",
            next.operation != known.operation || past == 0 ||
                (next.phases.size() >= past && next.phases[past - 1] == known.phase()),
            "the operation went back from %s to %s", known.phase().c_str(), next.phase().c_str());
  KIT_CHECK("phases-in-order", !next.rolled_back || next.phase() == "Failed", "a rollback from %s",
            next.phase().c_str());
}

/// Each start needs the cluster idle, and only these requests can make it so.
void check_one_at_a_time(const Status& next) {
  const int endings = count_asked("advance") + count_asked("transition") + count_asked("rollback");
  int64_t accepted = 0;
  for (const Asked& request : asked) accepted += request.route == "start" && request.is_accepted;
  const int64_t started = std::max(accepted, next.operation - known.operation);
  KIT_CHECK("one-operation", started <= known.is_idle() + endings,
            "%ld operations started when the last was %s", started, known.phase().c_str());
}

void check_ending(const Status& next) {
  if (next.is_undone()) {
    KIT_CHECK("rollback-restores",
              members_before_operation.empty() || next.members() == members_before_operation,
              "had %s, has %s", members_before_operation.c_str(), next.members().c_str());
  } else {
    KIT_CHECK("reaches-target", next.ids.size() == next.target, "%zu members, not %zu",
              next.ids.size(), next.target);
  }
}

void check_restoration(const Status& next) {
  bool is_whole = next.members() == known.members();
  for (const std::string& members : backed_up_members) is_whole |= next.members() == members;
  KIT_CHECK("restores-whole", is_whole, "no backup holds %s", next.members().c_str());
}

void check_evictions(const Status& next) {
  KIT_CHECK("steady-when-idle", next.ids.size() == known.ids.size(), "%s became %s",
            known.members().c_str(), next.members().c_str());
  for (size_t place = 0; place < std::min({next.ids.size(), known.ids.size(), kMaxPlaces});
       ++place) {
    if (next.ids[place] == known.ids[place]) continue;
    KIT_CHECK("evicts-only-failed", failed_checks[place] >= kChecksToEvict,
              "member %s was replaced after %d failed checks in a row", known.ids[place].c_str(),
              failed_checks[place]);
    if (asked.size() == 1) failed_checks[place] = 0;
  }
}

void count_health_reports() {
  for (const auto& [route, body, is_accepted] : asked) {
    if (route != "health") continue;
    int& failed = failed_checks[body["place"].integer() % kMaxPlaces];
    const std::string answer = body["answer"].text();
    if (answer == "down") ++failed;
    if (answer != "up" || !is_accepted || asked.size() > 1) continue;
    kit::feature(kit::format("recovers after %d", std::min(failed, kChecksToEvict)));
    failed = 0;
  }
}

void judge(const Status& next) {
  check_cluster(next);
  check_phases(next);
  check_one_at_a_time(next);
  count_health_reports();
  const bool restores = count_asked("restore") > 0;
  const bool reports = count_asked("health") > 0;
  const bool is_new = next.operation != known.operation;
  if (is_new) members_before_operation = asked.size() == 1 ? known.members() : "";
  if (known.is_idle() && !is_new) {
    if (!restores) check_evictions(next);
    if (restores && !reports) check_restoration(next);
  } else if (next.is_idle() && !restores && !reports) {
    check_ending(next);
  }
  known = next;
}

const kit::Invariant kEachStep(kScalingFuzzers, kit::When::after_each_step, [] {
  if (!has_step) return;
  judge(replied_status["members"].exists() ? status_in(replied_status) : read_status());
  asked.clear();
  has_step = false;
  is_used = true;
});

/// A restart must have lost nothing, and the replies must have told the truth.
const kit::Invariant kFinalStatus(kScalingFuzzers, kit::When::at_end, [] {
  if (is_used) judge(read_status());
});

/// Every run starts with an idle cluster of three, and a backup of it.
const kit::Setup kFirstCluster(kScalingFuzzers, [] {
  scaler.connect(3);
  known = read_status();
  kit::play("scale 4\nadvance Verifying &\nhealth 0 up\nfail\nrollback\nbackup\nrestore");
  is_used = false;
});

}  // namespace

void ask_scaler(const kit::Step& step, const std::string& route, const std::string& body) {
  const kit::Http::Ticket ticket = scaler.start({"POST", "/v1/scaling/" + route, body});
  step.then([=] {
    const kit::Reply reply = scaler.finish(ticket);
    if (reply.status / 100 != 4) asked.push_back({route, kit::Json::parse(body), reply.ok()});
    replied_status = kit::overlapped() ? kit::Json() : reply.json();
    has_step = true;
    if (!reply.ok()) return;
    const bool differs = known.members() != members_before_operation;
    kit::feature(kit::format("%d %d", kit::overlapped(), !known.is_idle() && differs));
  });
}

void take_backup() {
  // Among other requests, nobody could say which members it should hold.
  if (kit::overlapped()) return;
  const kit::Reply reply = scaler.post("/v1/scaling/backup", "");
  if (reply.status / 100 != 4) backed_up_members.push_back(known.members());
  if (reply.ok()) backup_text = reply.json()["backup"].text();
}

const std::string& last_backup() { return backup_text; }

}  // namespace plane
