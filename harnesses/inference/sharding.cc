// A cache of prompt blocks, which twemproxy spreads over three Redis servers. Requests for several
// blocks are split and put together again, while shards stall and drop their connections.
#include <map>
#include <set>

#include "kit.h"

namespace {

/// A reply in Redis's protocol. Nil is an empty text, which no stored value is.
struct Answer {
  bool is_error = false;
  kit::Words values;
};

/// What a key may hold. A write that failed may yet be carried out, at any later time.
struct Entry {
  std::string value;
  std::set<std::string> unconfirmed;
};

const kit::Choice kKeys("key", R"(k0 k1 k2 k3 {s1}a {s1}b {s2}a {}a {s1 \e \x0d\x0a x\{300} ...)");
const kit::Choice kSizes("size", "0 20000");
const kit::Choice kRaw(
    "bytes", R"(*1\x0d\x0a$4\x0d\x0aPING\x0d\x0a *2\x0d\x0a$4\x0d\x0aMGET\x0d\x0a$-1\x0d\x0a )"
             R"(*2\x0d\x0a$4\x0d\x0aTYPE\x0d\x0a$2\x0d\x0ak0\x0d\x0a *0\x0d\x0a ...)");

kit::Stream proxy("proxy");
kit::Stream shards[] = {kit::Stream("shard0"), kit::Stream("shard1"), kit::Stream("shard2")};
std::map<std::string, Entry> entries;

/// No mutation of <bytes> is likely to spell this.
std::string key_of(const std::string& word) { return "kv7f3a:" + word.substr(0, 400); }

void send(kit::Stream& stream, const kit::Words& words) {
  std::string text = kit::format("*%zu\r\n", words.size());
  for (const std::string& word : words)
    text += kit::format("$%zu\r\n", word.size()) + word + "\r\n";
  stream.send(text);
}

void read_into(kit::Stream& stream, Answer& answer) {
  const std::string line = stream.read_line();
  answer.is_error |= line.empty() || line[0] == '-';
  if (answer.is_error) return;
  const int64_t count = strtol(&line[1], nullptr, 10);
  if (line[0] == '*') {
    for (int64_t i = 0; i < count && stream.is_open(); ++i) read_into(stream, answer);
  } else if (line[0] == '$') {
    answer.values.push_back(count < 0 ? "" : stream.read(count + 2).substr(0, count));
  } else {
    answer.values.push_back(line.substr(1));
  }
}

Answer call(kit::Stream& stream, const kit::Words& words) {
  send(stream, words);
  Answer answer;
  read_into(stream, answer);
  kit::feature(words[0] + (answer.is_error ? " failed" : ""));
  kit::note(words[0] + (answer.is_error ? ": failed" : ": done"));
  return answer;
}

/// Empty values delete.
void write(const kit::Words& command, const std::map<std::string, std::string>& values) {
  const bool is_confirmed = !call(proxy, command).is_error;
  for (const auto& [key, value] : values) {
    if (is_confirmed) {
      entries[key].value = value;
    } else {
      entries[key].unconfirmed.insert(value);
    }
  }
}

void put(const std::set<std::string>& keys, size_t padding) {
  static int count = 0;
  kit::Words command = {keys.size() == 1 ? "SET" : "MSET"};
  std::map<std::string, std::string> values;
  for (const std::string& key : keys) {
    values[key] = std::to_string(++count) + std::string(padding, '.');
    command.insert(command.end(), {key, values[key]});
  }
  write(command, values);
}

void get(const kit::Words& keys) {
  kit::Words command = keys;
  command.insert(command.begin(), keys.size() == 1 ? "GET" : "MGET");
  const Answer answer = call(proxy, command);
  if (answer.is_error) return;
  KIT_CHECK("whole-answer", answer.values.size() == keys.size(), "%zu values for %zu keys",
            answer.values.size(), keys.size());
  for (size_t i = 0; i < keys.size() && i < answer.values.size(); ++i) {
    const Entry& entry = entries[keys[i]];
    const std::string& value = answer.values[i];
    KIT_CHECK("reads-last-write", value == entry.value || entry.unconfirmed.contains(value),
              "%.40s holds `%.10s`, and should hold `%.10s`", keys[i].c_str(), value.c_str(),
              entry.value.c_str());
  }
}

/// The part of a key that chooses its shard.
std::string hashed_part(const std::string& key) {
  const size_t open = key.find('{');
  const size_t close = key.find('}', open);
  return close != std::string::npos && close > open + 1 ? key.substr(open + 1, close - open - 1)
                                                        : key;
}

const kit::Setup kConnect("", [] {
  for (kit::Stream& shard : shards) call(shard, {"PING"});
});

const kit::Operation kPut("", "put <key> <size>",
                          [](const kit::Step& step) { put({key_of(step[0])}, step.number(1)); });

const kit::Operation kPutMany("", "put-many <key> <key> <key> <size>", [](const kit::Step& step) {
  put({key_of(step[0]), key_of(step[1]), key_of(step[2])}, step.number(3));
});

const kit::Operation kGet("", "get <key>", [](const kit::Step& step) { get({key_of(step[0])}); });

const kit::Operation kGetMany("", "get-many <key> <key> <key>", [](const kit::Step& step) {
  get({key_of(step[0]), key_of(step[1]), key_of(step[2])});
});

const kit::Operation kEvict("", "evict <key> <key>", [](const kit::Step& step) {
  write({"DEL", key_of(step[0]), key_of(step[1])}, {{key_of(step[0]), ""}, {key_of(step[1]), ""}});
});

/// In tenths of a second. The proxy waits for four.
const kit::Operation kStall("", "stall <0..2> <1..9>", [](const kit::Step& step) {
  call(shards[step.number(0)], {"CLIENT", "PAUSE", std::to_string(step.number(1) * 100)});
});

const kit::Operation kDisconnect("", "disconnect <0..2>", [](const kit::Step& step) {
  call(shards[step.number(0)], {"CLIENT", "KILL", "TYPE", "normal"});
});

const kit::Operation kSendRaw("", "raw <bytes>", [](const kit::Step& step) {
  kit::Stream stream("proxy");
  stream.send(step[0]);
  reprise_wait_idle(0);
});

const kit::Invariant kOneHome("", kit::When::at_end, [] {
  std::map<std::string, const kit::Stream*> homes;
  for (kit::Stream& shard : shards) {
    for (const std::string& key : call(shard, {"KEYS", key_of("*")}).values) {
      KIT_CHECK("one-home", homes.try_emplace(hashed_part(key), &shard).first->second == &shard,
                "%.40s, or a key with its tag, is on two shards", key.c_str());
    }
  }
  kit::Words keys;
  for (const auto& [key, entry] : entries) keys.push_back(key);
  if (!keys.empty()) get(keys);
});

}  // namespace
