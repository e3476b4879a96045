/* Eight right choices in a row, of eight each, break a property. Only the properties show progress:
 * every step runs the same code. */
#include <reprise.h>
#include <stdio.h>

int main(void) {
  static const unsigned kWay[] = {3, 1, 7, 0, 5, 5, 2, 6};
  REPRISE_REACHABLE("the set-up runs");
  reprise_setup_complete();
  int is_lost = 0;
#define STEP(n)                               \
  is_lost |= reprise_random() % 8 != kWay[n]; \
  REPRISE_SOMETIMES(!is_lost, "step " #n)
  STEP(0);
  STEP(1);
  STEP(2);
  STEP(3);
  STEP(4);
  STEP(5);
  STEP(6);
  STEP(7);
  REPRISE_SOMETIMES(is_lost > 1, "lost twice over");
  if (getchar() == 'x') REPRISE_REACHABLE("somebody types");
  REPRISE_ALWAYS(is_lost, "nobody gets out");
  return 0;
}
