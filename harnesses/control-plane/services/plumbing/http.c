/* As much of HTTP/1.1 as the services need: one message at a time, with a Content-Length. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "service.h"

pthread_mutex_t service_lock = PTHREAD_MUTEX_INITIALIZER;

static const struct route* known_routes;

bool read_header(const char* headers, const char* name, char* value, size_t capacity) {
  const size_t name_size = strlen(name);
  for (const char* line = headers; (line = strchr(line, '\n')) != NULL;) {
    ++line;
    if (strncasecmp(line, name, name_size) != 0 || line[name_size] != ':') continue;
    const char* start = line + name_size + 1 + strspn(line + name_size + 1, " ");
    return snprintf(value, capacity, "%.*s", (int)strcspn(start, "\r"), start) < (int)capacity;
  }
  return false;
}

/* Ends the head and the body with a zero, and returns the body. NULL if there is no whole message.
 */
static char* read_message(int socket, char text[kMessageBytes]) {
  char* body = NULL;
  size_t body_size = 0;
  for (size_t size = 0; body == NULL || size - (body - text) < body_size;) {
    const ssize_t more = read(socket, text + size, kMessageBytes - 1 - size);
    if (more <= 0) return NULL;
    size += more;
    text[size] = '\0';
    char* gap = body == NULL ? strstr(text, "\r\n\r\n") : NULL;
    if (gap == NULL) continue;
    *gap = '\0';
    body = gap + 4;
    char length[16];
    if (read_header(text, "Content-Length", length, sizeof length)) {
      body_size = strtoul(length, NULL, 10);
    }
  }
  body[body_size] = '\0';
  return body;
}

static bool write_message(int socket, const char* head, const char* body) {
  char text[2 * kMessageBytes];
  const int size =
      snprintf(text, sizeof text, "%s\r\nContent-Length: %zu\r\n\r\n%s", head, strlen(body), body);
  for (ssize_t done = 0, more; done < size; done += more) {
    more = write(socket, text + done, size - done);
    if (more < 0) return false;
  }
  return true;
}

static bool matches(const char* pattern, const char* line, char parameter[kNameBytes]) {
  const char* star = strchr(pattern, '*');
  if (star == NULL) return strcmp(pattern, line) == 0;
  if (strncmp(pattern, line, star - pattern) != 0) return false;
  line += star - pattern;
  const int size = (int)strcspn(line, "/");
  return snprintf(parameter, kNameBytes, "%.*s", size, line) < kNameBytes &&
         strcmp(star + 1, line + size) == 0;
}

static int dispatch(char* head, struct request* request) {
  char* version = strstr(head, " HTTP/1.");
  if (version == NULL || strchr(head, ' ') == version) return refuse(request, 400, "not HTTP");
  *version = '\0';
  request->path = strchr(head, ' ') + 1;
  request->headers = version + 1;
  for (const struct route* route = known_routes; route->pattern != NULL; ++route) {
    if (!matches(route->pattern, head, request->parameter)) continue;
    cJSON* json = cJSON_ParseWithOpts(request->body, NULL, true);
    request->json = json;
    pthread_mutex_lock(&service_lock);
    const int status = route->handle(request);
    pthread_mutex_unlock(&service_lock);
    cJSON_Delete(json);
    return status;
  }
  return refuse(request, 404, "no such route");
}

static void* serve_connection(void* argument) {
  const int socket = (int)(intptr_t)argument;
  struct sockaddr_in peer = {0};
  getpeername(socket, (struct sockaddr*)&peer, &(socklen_t){sizeof peer});
  struct request request = {.from_loopback = peer.sin_addr.s_addr == htonl(INADDR_LOOPBACK)};
  char text[kMessageBytes];
  while ((request.body = read_message(socket, text)) != NULL) {
    request.reply_size = 0;
    request.reply[0] = '\0';
    char head[64];
    snprintf(head, sizeof head, "HTTP/1.1 %d \r\nContent-Type: application/json",
             dispatch(text, &request));
    if (!write_message(socket, head, request.reply)) break;
  }
  close(socket);
  return NULL;
}

void serve(int port, const struct route* routes) {
  known_routes = routes;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (bind(listener, (const struct sockaddr*)&address, sizeof address) < 0) err(1, "port %d", port);
  listen(listener, 16);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  for (pthread_t thread;;) {
    const intptr_t connection = accept(listener, NULL, NULL);
    if (connection >= 0) pthread_create(&thread, &attributes, serve_connection, (void*)connection);
  }
}

int call_local(int port, const char* line, const char* actor, const char* body, cJSON** answer) {
  static int kept = -1;
  if (kept < 0) {
    kept = socket(AF_INET, SOCK_STREAM, 0);
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    if (connect(kept, (const struct sockaddr*)&address, sizeof address) < 0) {
      close(kept);
      kept = -1;
      return 0;
    }
  }
  char text[kMessageBytes];
  char head[256];
  snprintf(head, sizeof head, "%s HTTP/1.1\r\nX-Actor: %s", line, actor);
  const char* received = write_message(kept, head, body) ? read_message(kept, text) : NULL;
  if (answer != NULL) *answer = cJSON_Parse(received);
  if (received != NULL) return atoi(text + strlen("HTTP/1.1 "));
  close(kept);
  kept = -1;
  return 0;
}
