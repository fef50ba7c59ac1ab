/* Turns each line of its input, a numerator and a denominator, into a reading in both ways. */
#include <assert.h>
#include <math.h>
#include <stdio.h>

#include "model.h"

int main(void)
{
    uint16_t readings[MODEL_VARIABLES] = {0};
    long numerator, denominator;
    while (scanf("%ld %ld", &numerator, &denominator) == 2) {
        const float value = (float)((long double)numerator / (long double)denominator);
        assert(model_observe_value(readings, MODEL_HEAT, value) == 0);
        printf("%u ", readings[MODEL_HEAT]);
        assert(model_observe_ratio(readings, MODEL_HEAT, (int32_t)numerator, (uint32_t)denominator) == 0);
        printf("%u\n", readings[MODEL_HEAT]);
    }
    assert(model_observe_value(readings, MODEL_HEAT, -NAN) == 0);
    assert(readings[MODEL_HEAT] == MODEL_NO_READING);
    assert(model_observe_value(readings, MODEL_HEAT, -0.0f) == 0 && readings[MODEL_HEAT] == 2);
    assert(model_observe_value(readings, MODEL_HEAT, -INFINITY) == 0 && readings[MODEL_HEAT] == 0);
    assert(model_observe_value(readings, MODEL_HEAT, INFINITY) == 0);
    assert(model_observe_value(readings, MODEL_FAULT, 1.0f) == MODEL_UNSUPPORTED);
    assert(model_observe_value(readings, MODEL_VARIABLES, 1.0f) == MODEL_OUT_OF_RANGE);
    assert(model_observe_value(NULL, MODEL_HEAT, 1.0f) == MODEL_NULL_POINTER);
    assert(model_observe_ratio(readings, MODEL_HEAT, 1, 0) == MODEL_BAD_ARGUMENT);
    assert(readings[MODEL_HEAT] == MODEL_HEAT_COUNT - 1 && readings[MODEL_FAULT] == 0);
    return 0;
}
