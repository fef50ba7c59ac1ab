/* Watches the fan, with the library. */
#include "watch.h"

static surmise_word memory[FAN_MEMORY_WORDS];
static surmise_healthy *monitor;

surmise_status watch_start(void)
{
    return surmise_healthy_init(fan_image, FAN_IMAGE_BYTES, NULL, memory, sizeof memory, &monitor);
}

surmise_status watch_tick(const float readings[FAN_SENSOR_COUNT], surmise_healthy_verdict *verdict)
{
    return surmise_healthy_tick(monitor, readings, FAN_SENSOR_COUNT, verdict);
}
