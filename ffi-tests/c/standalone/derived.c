/* A standalone mill's derived and far readings, against the host's. */
#include <string.h>

#include "check.h"
#include "expected.h"
/* The source itself, to reach its arithmetic. */
#include "mill.c"

void test_main(void)
{
    static const uint32_t sensors[4] = {MILL_SPEED, MILL_TORQUE, MILL_AIR, MILL_SPINDLE};
    uint16_t readings[MILL_VARIABLES] = {MILL_NO_READING};
    float values[MILL_VARIABLES] = {0};
    uint8_t is_far[MILL_VARIABLES];
    for (size_t row = 0; row < COUNT(value_bits) / 4; row++) {
        for (size_t i = 0; i < 4; i++) memcpy(&values[sensors[i]], &value_bits[4 * row + i], 4);
        MEASURE("observe values", CHECK_OK(mill_observe_values(readings, values, is_far)));
        for (size_t i = 0; i < MILL_VARIABLES; i++) {
            CHECK(readings[i] == (uint16_t)states[7 * row + i] && is_far[i] == fars[7 * row + i]);
        }
        CHECK(mill_is_far(MILL_SPEED, values[MILL_SPEED]) == is_far[MILL_SPEED]);
    }
    for (size_t i = 0; i < COUNT(sums); i += 4) {
        const uint32_t found[] = {product_bits(sums[i], sums[i + 1]), difference_bits(sums[i], sums[i + 1])};
        for (size_t j = 0; j < 2; j++) {
            CHECK(((found[j] & ~SIGN) > INFINITE ? NONUMBER : found[j]) == sums[i + 2 + j]);
        }
    }

    CHECK_STATUS(mill_observe_value(readings, MILL_SPEED, values[0]), MILL_UNSUPPORTED);
    CHECK_STATUS(mill_observe_ratio(readings, MILL_AIR, 1, 1), MILL_UNSUPPORTED);
    CHECK_STATUS(mill_observe_values(readings, NULL, NULL), MILL_NULL_POINTER);
    values[MILL_SPEED] = mill_ratio(17000, 10);
    values[MILL_TORQUE] = mill_ratio(50, 1);
    values[MILL_AIR] = mill_ratio(1, 0);
    CHECK_OK(mill_observe_values(readings, values, NULL));
    CHECK(readings[MILL_POWER] == MILL_POWER_HIGH && readings[MILL_RISE] == MILL_NO_READING);
}
