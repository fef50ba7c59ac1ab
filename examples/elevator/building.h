/* A simulated building. Only this knows the passengers; controllers are shown its `view`. */
#ifndef BUILDING_H
#define BUILDING_H

#include "panel.h"

enum { HOUR = 3600000, MOST_PASSENGERS = 1200 };

typedef enum { DOWN_PEAK, UP_PEAK, MIXED, TRAFFIC_KINDS } traffic;

typedef struct {
    int32_t arrival, boarding; /* `boarding` is negative until then */
    int32_t transfer;          /* the time to step in, and to step out */
    uint8_t origin, destination;
    int8_t car;                /* negative unless riding */
} passenger;

typedef struct {
    panel view;
    int32_t due[CARS]; /* the truth, since people do not all take the same time */
    passenger passengers[MOST_PASSENGERS];
    int count, arrived, delivered;
    int oldest;        /* all before this one have been delivered */
} building;

/* What happened next. */
typedef struct {
    enum { BOARDED, MUST_CHOOSE, FINISHED } kind;
    int car;
} event;

/* Draws an hour's passengers. They depend on nothing but the traffic and the seed. */
void building_init(building *self, traffic kind, uint32_t seed);

/* Runs until someone boards, a car must choose, or the hour's last passenger is delivered. */
event building_advance(building *self);

/* Answers MUST_CHOOSE. Returns false, and does nothing, if the action is not allowed. */
bool building_command(building *self, int which, uint32_t action);

/* The people waiting on a floor, for pictures. */
int building_waiting(const building *self, int floor);

#endif
