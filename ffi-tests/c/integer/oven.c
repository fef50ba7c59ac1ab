/* The manual's example. In a cold oven the door is open with chance 0.7, less a rounding. */
#include "check.h"

surmise_status oven_start(void);
surmise_status oven_door_is_open(int32_t sixteenths, uint32_t *percent);

void test_main(void)
{
    uint32_t percent;
    CHECK_OK(oven_start());
    CHECK_OK(oven_door_is_open(20 * 16 + 7, &percent));
    CHECK(percent == 69 || percent == 70);
    CHECK_OK(oven_door_is_open(180 * 16 + 8, &percent));
    CHECK(percent == 0);
}
