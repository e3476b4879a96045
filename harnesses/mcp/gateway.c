/* A reference service: OAuth 2 tokens in front of three MCP tools, each named for the scope that it
 * needs. It serves one connection at a time. GATEWAY_BUG switches on one of the bugs marked below.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { kSecretBytes = 32, kFieldBytes = 128, kMaxEntries = 256, kLifeS = 60 };

struct Client {
  const char* name;
  const char* password;
  unsigned scopes;
};

struct Token {
  char text[kSecretBytes + 1];
  struct Grant* grant;
  unsigned scopes;
  time_t expiry;
  bool is_revoked;
};

struct Grant {
  char refresh_token[kSecretBytes + 1];
  const struct Client* client;
  unsigned scopes;
  bool is_revoked;
  struct Token* latest;
};

/* Bit N of a set of scopes. */
static const char* const kScopes[] = {"read", "write", "admin"};
static const struct Client kClients[] = {{"viewer", "password-of-the-viewer", 1},
                                         {"operator", "password-of-the-operator", 3}};

static struct Grant grants[kMaxEntries];
static struct Token tokens[kMaxEntries];
static size_t grant_count, token_count;
static int connection;

static bool has_bug(const char* name) {
  const char* chosen = getenv("GATEWAY_BUG");
  return chosen && strcmp(chosen, name) == 0;
}

static void reply(int status, const char* body) {
  dprintf(connection,
          "HTTP/1.1 %d -\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
          status, strlen(body), body);
}

/* Copies what follows `marker`, up to the end of a form's field, a line or a JSON string. */
static char* text_after(const char* request, const char* marker, char* field) {
  const char* found = strstr(request, marker);
  const char* start = found ? found + strlen(marker) : "";
  snprintf(field, kFieldBytes, "%.*s", (int)strcspn(start, "&\r\""), start);
  return field;
}
#define TEXT_AFTER(request, marker) text_after(request, marker, (char[kFieldBytes]){0})

static bool is_same_secret(const char* given, const char* secret) {
  if (strlen(given) != strlen(secret)) return false;
  volatile char difference = 0;
  for (size_t i = 0; secret[i] != 0; ++i) difference |= given[i] ^ secret[i];
  return difference == 0;
}

static bool is_same_text(const char* given, const char* text) {
  while (*given != 0 && *given == *text) ++given, ++text;
  return *given == *text;
}

/* An unknown scope gives a bit that no client has. */
static unsigned scopes_in(char* list) {
  unsigned scopes = 0;
  for (const char* word; (word = strsep(&list, "+")) != NULL;) {
    unsigned bit = 0;
    while (bit < 3 && strcmp(word, kScopes[bit]) != 0) ++bit;
    scopes |= 1U << bit;
  }
  return scopes;
}

static void make_secret(char* text) {
  unsigned char bytes[kSecretBytes];
  if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes) err(1, "getrandom");
  for (size_t i = 0; i < sizeof bytes; ++i) text[i] = "0123456789abcdef"[bytes[i] & 15];
}

static void issue(struct Grant* grant, unsigned scopes) {
  struct Token* token = grant->latest = &tokens[token_count++];
  *token = (struct Token){.grant = grant, .scopes = scopes, .expiry = time(NULL) + kLifeS};
  make_secret(token->text);
  char body[256];
  snprintf(
      body, sizeof body,
      "{\"access_token\":\"%s\",\"refresh_token\":\"%s\",\"expires_in\":%d,\"scope\":\"%s %s\"}",
      token->text, grant->refresh_token, kLifeS, scopes & 1 ? kScopes[0] : "",
      scopes & 2 ? kScopes[1] : "");
  reply(200, body);
}

static struct Grant* find_grant(const char* refresh_token) {
  /* Bug: this comparison stops at the first difference. */
  bool (*is_same)(const char*, const char*) = has_bug("timing") ? is_same_text : is_same_secret;
  for (size_t i = 0; i < grant_count; ++i) {
    if (is_same(refresh_token, grants[i].refresh_token) && !grants[i].is_revoked) return &grants[i];
  }
  return NULL;
}

static void log_in(const char* request, unsigned scopes) {
  for (size_t i = 0; i < sizeof kClients / sizeof *kClients; ++i) {
    const struct Client* client = &kClients[i];
    if (strcmp(TEXT_AFTER(request, "client_id="), client->name) != 0) continue;
    if (!is_same_secret(TEXT_AFTER(request, "client_secret="), client->password)) break;
    if (scopes & ~client->scopes) return reply(400, "{\"error\":\"invalid_scope\"}");
    struct Grant* grant = &grants[grant_count++];
    *grant = (struct Grant){.client = client, .scopes = scopes};
    make_secret(grant->refresh_token);
    return issue(grant, scopes);
  }
  reply(401, "{\"error\":\"invalid_client\"}");
}

static void give_token(const char* request) {
  if (token_count == kMaxEntries) return reply(429, "{}");
  const unsigned scopes = scopes_in(TEXT_AFTER(request, "&scope="));
  if (!strstr(request, "grant_type=refresh_token")) return log_in(request, scopes);
  struct Grant* grant = find_grant(TEXT_AFTER(request, "&refresh_token="));
  if (!grant) return reply(400, "{\"error\":\"invalid_grant\"}");
  /* Bug: a refresh may ask for all that the client could have had, not just what it was granted. */
  const unsigned allowed = has_bug("scope") ? grant->client->scopes : grant->scopes;
  if (scopes & ~allowed) return reply(400, "{\"error\":\"invalid_scope\"}");
  issue(grant, scopes);
}

static void revoke_grant(const char* request) {
  struct Grant* grant = find_grant(TEXT_AFTER(request, "token="));
  for (size_t i = 0; grant && i < token_count; ++i) {
    /* Bug: tokens from before the last refresh are forgotten. */
    if (has_bug("revocation") && &tokens[i] != grant->latest) continue;
    if (tokens[i].grant == grant) tokens[i].is_revoked = true;
  }
  if (grant) grant->is_revoked = true;
  reply(200, "{}");
}

static void call_tool(const char* request) {
  static const struct Token* last_used;
  const char* given = TEXT_AFTER(request, "Authorization: Bearer ");
  const struct Token* token = tokens;
  while (token < tokens + token_count && !is_same_secret(given, token->text)) ++token;
  if (token == tokens + token_count || token->is_revoked) return reply(401, "{}");
  /* Bug: a token that has just been checked is not checked again. */
  const bool is_trusted = has_bug("expiry") && token == last_used;
  if (!is_trusted && time(NULL) >= token->expiry) return reply(401, "{}");
  last_used = token;
  if (scopes_in(TEXT_AFTER(request, "\"name\":\"")) & ~token->scopes) return reply(403, "{}");
  reply(200, "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"content\":[]}}");
}

static bool read_request(char* request, size_t capacity) {
  for (size_t size = 0;;) {
    const ssize_t more = read(connection, request + size, capacity - size - 1);
    if (more <= 0) return false;
    size += more;
    request[size] = 0;
    const char* body = strstr(request, "\r\n\r\n");
    if (body && strlen(body + 4) >= strtoul(TEXT_AFTER(request, "Content-Length: "), NULL, 10))
      return true;
  }
}

int main(void) {
  const struct sockaddr_in address = {AF_INET, htons(3011), {htonl(INADDR_LOOPBACK)}, {0}};
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (const struct sockaddr*)&address, sizeof address) != 0 ||
      listen(listener, 8) != 0) {
    err(1, "cannot listen");
  }
  for (; (connection = accept(listener, NULL, NULL)) >= 0; close(connection)) {
    for (char request[4096]; read_request(request, sizeof request);) {
      if (strstr(request, "POST /token ") == request) {
        give_token(request);
      } else if (strstr(request, "POST /revoke ") == request) {
        revoke_grant(request);
      } else {
        call_tool(request);
      }
    }
  }
  err(1, "accept");
}
