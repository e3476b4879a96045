/* Clerks sell tickets and an auditor checks the books, with no system call in between.
 *
 * With "relock", a clerk drops the lock between the two entries of a sale, and the books are wrong
 * if the auditor comes just then, during the first sale. With "correct" it keeps the lock. With
 * "unlocked", the auditor takes none. With "late-read", it reads after it has dropped the lock,
 * which is a data race only if a clerk has yet to sell. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifndef CLERKS
#define CLERKS 40
#endif

enum { kClerks = CLERKS, kSalesEach = 3 };

static const char* mode;
static pthread_mutex_t books = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opening = PTHREAD_COND_INITIALIZER;
static bool is_open;
static int tickets_sold;
static int fares_taken;

static bool mode_is(const char* name) { return strcmp(mode, name) == 0; }

static void* clerk(void* unused) {
  for (int i = 0; i < kSalesEach; ++i) {
    pthread_mutex_lock(&books);
    while (!is_open) pthread_cond_wait(&opening, &books);
    ++tickets_sold;
    if (mode_is("relock")) {
      pthread_mutex_unlock(&books);
      pthread_mutex_lock(&books);
    }
    ++fares_taken;
    pthread_mutex_unlock(&books);
  }
  return unused;
}

static void* auditor(void* unused) {
  if (mode_is("unlocked")) return fares_taken < 0 ? &books : unused;
  pthread_mutex_lock(&books);
  const bool is_wrong = tickets_sold > 0 && fares_taken == 0;
  pthread_mutex_unlock(&books);
  if (mode_is("late-read")) return fares_taken < 0 ? &books : unused;
  return is_wrong ? &books : unused;
}

int main(int count, char** words) {
  mode = words[count - 1];
  is_open = mode_is("late-read");
  pthread_t threads[kClerks + 1];
  for (int i = 0; i <= kClerks; ++i) {
    pthread_create(&threads[i], NULL, i < kClerks ? clerk : auditor, NULL);
  }
  pthread_mutex_lock(&books);
  is_open = true;
  pthread_cond_broadcast(&opening);
  pthread_mutex_unlock(&books);
  void* complaint = NULL;
  for (int i = 0; i <= kClerks; ++i) pthread_join(threads[i], &complaint);
  if (complaint) puts("tickets were sold, but no fare was taken");
  return complaint != NULL;
}
