/* A robot that does not know where it is, and must find its charger. */
#ifndef ROBOT_H
#define ROBOT_H

#include "corridor.h" /* from: surmise compile examples/models/corridor.pomdp -o corridor --time-limit 1 */
#include "surmise.h"

surmise_status robot_start(void);

/* Chooses what to do next, among the `allowed` actions. */
surmise_status robot_choose(uint32_t allowed, uint32_t *action);

/* Reports the action that was taken, and what the door sensor said after it. */
surmise_status robot_moved(uint32_t action, uint32_t observation);

#endif
