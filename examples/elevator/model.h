/* The controller's generative model: a guess at the people behind the buttons, and at the next
 * 45 seconds. It is cruder than the building. People are only counted, and board all at once. */
#ifndef MODEL_H
#define MODEL_H

#include "panel.h"
#include "surmise.h"

/* The kinds of trip whose rates are estimated. */
enum { DOWN_TRIPS, LOBBY_TRIPS, UP_TRIPS, TRIP_KINDS };

/* The sums of a queue's arrival times, in seconds from the decision, give its cost. */
typedef struct {
    float people, times, squares;
} queue;

typedef struct {
    panel view;
    float rates[TRIP_KINDS]; /* people a second, in the whole building */
    int32_t deciding;        /* the car that is due */

    /* Hidden: drawn afresh for each sample. */
    queue queues[2][FLOORS];
    uint8_t riders[CARS][FLOORS];
    int32_t start, next_arrival;
    uint32_t arrivals, destinations; /* two streams of random numbers */
} model;

static inline int trip_kind(int direction, int floor)
{
    return direction == DOWN ? DOWN_TRIPS : floor == 0 ? LOBBY_TRIPS : UP_TRIPS;
}

/* A simulator whose state is a `model`. A step runs from one car's choice to the next, and its
 * rollouts follow the highest-floor-first rule. */
surmise_simulator model_simulator(void);

#endif
