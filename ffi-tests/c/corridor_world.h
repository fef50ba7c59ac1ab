/* The corridor of examples/models/corridor.pomdp, written out by hand. */
#include "check.h"

enum { LEFT, RIGHT, DOCK, CHARGER = 4, CELLS = 8 };

static surmise_random *luck;
static uint32_t cell, docked, bumped;

static void world_start(void)
{
    static surmise_word memory[SURMISE_RANDOM_MEMORY_WORDS];
    CHECK_OK(surmise_random_init(5, memory, sizeof memory, &luck));
    cell = surmise_random_below(luck, CELLS);
    docked = bumped = 0;
}

/* Returns 1 if the sensor says "door". */
static uint32_t world_step(uint32_t action)
{
    digest_u32(action);
    if (action == DOCK) {
        docked += cell == CHARGER;
        bumped += cell != CHARGER;
        cell = cell == CHARGER ? surmise_random_below(luck, CELLS) : cell;
    } else if (surmise_random_below(luck, 10) != 0) {
        cell += action == RIGHT && cell + 1 < CELLS;
        cell -= action == LEFT && cell > 0;
    }
    return surmise_random_below(luck, 100) < (cell == 1 || cell == 2 || cell == 5 ? 90u : 5u);
}
