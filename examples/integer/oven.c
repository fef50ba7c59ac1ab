/* Whether an oven's door is open, on a chip with no floating-point unit. From
 * `surmise compile examples/models/oven.bif -o oven --integer`. */
#include "oven.h"
#include "surmise.h"

static surmise_word memory[OVEN_MEMORY_WORDS];
static surmise_bn *net;

surmise_status oven_start(void)
{
    return surmise_bn_init_integer(oven_image, OVEN_IMAGE_BYTES, NULL, memory, sizeof memory, &net);
}

/* The thermometer counts sixteenths of a degree. */
surmise_status oven_door_is_open(int32_t sixteenths, uint32_t *percent)
{
    uint32_t door[OVEN_DOOR_COUNT];
    surmise_status status = surmise_bn_observe_value(net, OVEN_HEAT, surmise_fixed(sixteenths, 4));
    if (status == SURMISE_OK) status = surmise_bn_run(net, SURMISE_UNLIMITED);
    if (status == SURMISE_OK) status = surmise_bn_marginal_q16(net, OVEN_DOOR, door, OVEN_DOOR_COUNT);
    if (status == SURMISE_OK) *percent = 100 * door[OVEN_DOOR_OPEN] / SURMISE_CERTAIN_Q16;
    return status;
}
