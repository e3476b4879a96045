// The whole kit as one translation unit, which a manifest lists among a fuzzer's sources.
#include "http.cc"
#include "json.cc"
#include "script.cc"
#include "socket.cc"
#include "stream.cc"
#include "text.cc"
