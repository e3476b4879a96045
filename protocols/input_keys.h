// The keys of the manifest's [input] table, and of its [[input.field]] tables.
#pragma once

#include "protocols/json.h"

namespace reprise {

struct InputKey {
  std::string_view name;
  Json::Kind kind;
};

inline constexpr InputKey kInputKeys[] = {
    {"protocol", Json::Kind::string},       {"port", Json::Kind::number},
    {"host", Json::Kind::string},           {"transport", Json::Kind::string},
    {"socket", Json::Kind::string},         {"command", Json::Kind::array},
    {"prefix", Json::Kind::string},         {"greeting", Json::Kind::boolean},
    {"opening", Json::Kind::array},         {"warm_up", Json::Kind::array},
    {"start_ms", Json::Kind::number},       {"reply_ms", Json::Kind::number},
    {"quiet_ms", Json::Kind::number},       {"reply_code", Json::Kind::array},
    {"capture", Json::Kind::object},        {"field", Json::Kind::array},
    {"openapi", Json::Kind::object},        {"schema", Json::Kind::object},
    {"message", Json::Kind::string},        {"descriptor_set", Json::Kind::string},
    {"contract", Json::Kind::boolean},      {"headers", Json::Kind::object},
    {"server_errors", Json::Kind::boolean}, {"tracebacks", Json::Kind::boolean},
    {"tls", Json::Kind::boolean},           {"tls_certificate", Json::Kind::string}};

inline constexpr std::string_view kFieldKeys[] = {"name",      "type",     "size", "values",
                                                  "length_of", "checksum", "over"};

}  // namespace reprise
