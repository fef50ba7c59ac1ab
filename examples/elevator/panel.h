/* All that a group controller can see: cars, buttons and a clock. There are no people here.
 * Times are in milliseconds, and floor 0 is the lobby. */
#ifndef PANEL_H
#define PANEL_H

#include <stdbool.h>
#include <stdint.h>

enum { FLOORS = 10, CARS = 4, CAPACITY = 20 };

enum {
    FLOOR_TIME = 1450,    /* one floor at full speed */
    ARRIVE_TIME = 3600,   /* braking, and opening the doors */
    DEPART_TIME = 3590,   /* closing them, and speeding up */
    TURN_TIME = 1000,     /* reversing */
    TRANSFER_TIME = 1000, /* one person in or out, on average */
    PARK_TIME = 1000      /* until a parked car chooses again */
};

enum { UP, DOWN };

/* GO + direction and COLLECT + direction are actions too. */
enum { GO, GO_DOWN, COLLECT, COLLECT_DOWN, PARK, ACTIONS };

/* A standing car has its doors open. */
enum { MOVING, STANDING, UNLOADING, COLLECTING };

typedef struct {
    int32_t due;       /* when its present move should end */
    uint16_t stops;    /* the buttons inside, a bit for each floor */
    uint8_t floor;     /* where it stands, or is about to arrive */
    uint8_t direction;
    uint8_t phase;
    uint8_t load;      /* from its scales */
} car;

typedef struct {
    int32_t now;
    int32_t pressed[2][FLOORS]; /* when each lit hall button was pressed */
    uint16_t lit[2];            /* by direction, a bit for each floor */
    car cars[CARS];
} panel;

static inline bool has_floor(unsigned floors, int floor)
{
    return floors >> floor & 1u;
}

/* Lights a hall button, unless it is lit. */
void panel_press(panel *view, int direction, int floor, int32_t time);

/* The lit buttons at which no car is collecting. */
unsigned panel_unanswered(const panel *view, int direction);

/* The mask of what a car that is due may do. It never reverses with riders or at speed. */
uint32_t panel_allowed(const panel *view, int which);

/* Starts an allowed action. */
void panel_start(panel *view, int which, uint32_t action);

/* If a car has reached a rider's floor, starts to stop there, and says so. */
bool panel_stop_for_riders(panel *view, int which);

#endif
