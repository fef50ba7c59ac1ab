/* One lift and four floors: 96 states, few enough to learn as a table and to solve exactly.
 * Each step costs the calls that are lit plus the riders aboard. */
#ifndef LIFT_H
#define LIFT_H

#include "surmise.h"

typedef enum { Q_LEARNING, E3 } lift_learner;

/* The exact value, from an empty lift in the lobby, of the policy at each stage of a life. */
typedef struct {
    float after_shadowing;  /* it has only watched the existing controller */
    float when_saved;       /* it has taken over for a while */
    float after_power_cut;  /* it has lost power in the middle of a later save, and loaded */
    float at_the_end;
} lift_life;

surmise_status lift_optimum(float *value);
surmise_status lift_existing_value(float *value);

/* Each of the stages lasts `steps`. */
surmise_status lift_learn(lift_learner learner, uint32_t steps, uint32_t seed, lift_life *life);

#endif
