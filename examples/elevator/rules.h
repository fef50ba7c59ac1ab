/* Three conventional controllers. Each gives the action of a car that is due, from those allowed.
 * In all of them a loaded car takes every call that it passes, and idle cars leave the lobby for
 * floors 2, 4, 6 and 8. */
#ifndef RULES_H
#define RULES_H

#include "panel.h"

typedef uint32_t rule(const panel *view, int which, uint32_t allowed);

/* Collective control: each call goes to the car that would arrive soonest, and an empty car runs
 * to the furthest of its calls, to sweep up the rest on the way back. */
rule collective;

/* Highest unanswered floor first: from the top down, each call claims the soonest car,
 * and an empty car is claimed only once. */
rule highest_first;

/* Longest queue first: the same from the oldest call, since buttons do not count people. */
rule longest_first;

#endif
