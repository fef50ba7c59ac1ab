/* The manual's fan, and the calls that are refused. */
#include <math.h>

#include "check.h"
#include "watch.h"

void test_main(void)
{
    static surmise_word memory[FAN_MEMORY_WORDS];
    float readings[FAN_SENSOR_COUNT] = {1200.0f, 2.9f, 144.0f, NAN}, blame[FAN_SENSOR_COUNT];
    surmise_healthy_verdict verdict;
    uint32_t sensor;
    CHECK_OK(watch_start());
    for (int tick = 0; tick < 40; tick++) {
        readings[FAN_SENSOR_PRESSURE] = tick < 20 ? 144.0f : 155.0f;
        CHECK_OK(watch_tick(readings, &verdict));
        CHECK(tick >= 20 || !verdict.alarm);
    }
    CHECK(verdict.alarm && verdict.worst == FAN_SENSOR_PRESSURE);

    surmise_healthy *monitor;
    surmise_healthy_options options = SURMISE_HEALTHY_OPTIONS_INIT;
    options.interface_id = FAN_INTERFACE_ID + 1;
    CHECK_STATUS(surmise_healthy_init(fan_image, FAN_IMAGE_BYTES, &options, memory, sizeof memory, &monitor),
                 SURMISE_WRONG_MODEL);
    CHECK_STATUS(surmise_healthy_init(fan_image, FAN_IMAGE_BYTES, NULL, memory, sizeof memory - 8, &monitor),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_healthy_init(fan_image, FAN_IMAGE_BYTES, NULL, memory, sizeof memory, &monitor));
    CHECK_STATUS(surmise_healthy_tick(monitor, readings, 3, &verdict), SURMISE_BAD_ARGUMENT);
    CHECK_STATUS(surmise_healthy_tick(monitor, readings, 4, NULL), SURMISE_NULL_POINTER);
    CHECK_STATUS(surmise_healthy_blame(monitor, blame, 3), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_names_find(fan_image, FAN_IMAGE_BYTES, SURMISE_NAMES_SENSORS, "current", &sensor));
    CHECK(sensor == FAN_SENSOR_CURRENT);
}
