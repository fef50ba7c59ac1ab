/* One controller, in one building, for one hour's passengers. */
#ifndef TRIAL_H
#define TRIAL_H

#include "building.h"

typedef enum { SURMISE, HUFF, LQF, COLLECTIVE, CONTENDERS } contender;

/* In seconds, from pressing or finding the button to stepping in. */
typedef struct {
    double mean, mean_square, longest;
} waits;

/* Called before each choice. */
typedef void observer(void *user, const building *site);

/* Runs until every passenger is delivered. `watch` may be null. */
waits run_hour(contender who, traffic kind, uint32_t seed, observer *watch, void *user);

#endif
