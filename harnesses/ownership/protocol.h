/* A client sends one request per line and gets one line back, which starts with "ok" or "error".
 * It may send a batch of requests before it reads their replies.
 *
 *   login USER                      once, before anything else
 *   create VM, delete VM, transfer VM USER
 *   start VM, stop VM, pause VM, resume VM */
#pragma once

#include <arpa/inet.h>

enum { kMaxBatchBytes = 512, kMaxReplyBytes = 32, kUserCount = 2 };

static const char* const kUserNames[kUserCount] = {"alice", "bob"};

static inline struct sockaddr_in daemon_address(void) {
  return (struct sockaddr_in){
      .sin_family = AF_INET, .sin_port = htons(3002), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}
