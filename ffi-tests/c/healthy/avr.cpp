/* Prints each row's culprit, or the number of sensors, on a chip whose int has 16 bits. */
#include <string.h>

#include "Arduino.h"
#include "log.h"
#include "model.h"

static model_state state;

void setup(void)
{
    Serial.begin(115200);
    for (unsigned row = 0; row < sizeof reading_bits / sizeof(float) / MODEL_SENSOR_COUNT; row++) {
        float readings[MODEL_SENSOR_COUNT];
        model_verdict verdict;
        memcpy(readings, &reading_bits[row * MODEL_SENSOR_COUNT], sizeof readings);
        model_tick(&state, readings, &verdict);
        Serial.println(verdict.alarm ? verdict.worst : MODEL_SENSOR_COUNT);
    }
}

void loop(void)
{
    Serial.flush();
    exit(0);
}
