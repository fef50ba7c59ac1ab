/* Every value falls in the bin that the host chose, for a junction tree, or with -DPOLYTREE a polytree. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "expected.h"
#include "oven.h"

#ifdef POLYTREE
#define NET(name) surmise_polytree##name
#else
#define NET(name) surmise_bn##name
#endif

static void grid(void)
{
    static const uint32_t counts[] = {2, 1};
    static const float points[] = {60.0f, 80.0f, 0.5f}, unsorted[] = {80.0f, 60.0f, 0.5f};
    static surmise_word memory[SURMISE_GRID_MEMORY_WORDS];
    float values[] = {80.0f, 0.25f};
    surmise_grid *grid;
    uint32_t state;
    CHECK_STATUS(surmise_grid_init(counts, 2, unsorted, 3, memory, sizeof memory, &grid), SURMISE_OUT_OF_ORDER);
    CHECK_STATUS(surmise_grid_init(counts, 2, points, 3, memory, 8 * SURMISE_GRID_MEMORY_WORDS - 8, &grid),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_grid_init(counts, 2, points, 3, memory, sizeof memory, &grid));
    CHECK_OK(surmise_grid_states(grid, &state));
    CHECK(state == 6);
    MEASURE("grid state", CHECK_OK(surmise_grid_state(grid, values, 2, &state)));
    CHECK(state == 4);
    values[1] = NAN;
    CHECK_STATUS(surmise_grid_state(grid, values, 2, &state), SURMISE_MISSING_READING);
}

void test_main(void)
{
    static surmise_word memory[OVEN_MEMORY_WORDS];
    NET() *net;
    float value, heat[OVEN_HEAT_COUNT];
    const char *unit;
    uint32_t state;
    CHECK_OK(NET(_init)(oven_image, OVEN_IMAGE_BYTES, NULL, memory, sizeof memory, &net));
    for (size_t index = 0; index < COUNT(value_bits); index++) {
        memcpy(&value, &value_bits[index], sizeof value);
        CHECK_OK(surmise_reading_state(oven_image, OVEN_IMAGE_BYTES, OVEN_HEAT, value, &state));
        MEASURE("observe value", CHECK_OK(NET(_observe_value)(net, OVEN_HEAT, value)));
        CHECK_OK(NET(_run)(net, SURMISE_UNLIMITED));
        CHECK_OK(NET(_marginal)(net, OVEN_HEAT, heat, OVEN_HEAT_COUNT));
        CHECK(state == states[index] && heat[state] == 1.0f);
    }
    CHECK_OK(NET(_observe_value)(net, OVEN_HEAT, NAN));
    CHECK_OK(NET(_run)(net, SURMISE_UNLIMITED));
    CHECK_OK(NET(_marginal)(net, OVEN_HEAT, heat, OVEN_HEAT_COUNT));
    CHECK(heat[state] < 1.0f);
    CHECK_STATUS(NET(_observe_value)(net, OVEN_DOOR, 1.0f), SURMISE_UNSUPPORTED);
    CHECK_STATUS(NET(_observe_value)(net, 2, 1.0f), SURMISE_OUT_OF_RANGE);
    CHECK_OK(surmise_reading_unit(oven_image, OVEN_IMAGE_BYTES, OVEN_HEAT, &unit));
    CHECK(memcmp(unit, "\302\260C", 4) == 0);
    grid();
}
