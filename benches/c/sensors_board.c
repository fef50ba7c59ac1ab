/* The worst tick of a sensor model, over the rows in rows.h. */
#include "check.h"
#include "rows.h"

/* Each contender defines this: from a row's raw readings to its answer. */
float tick(const float *row);

void test_main(void)
{
    for (size_t row = 0; row < COUNT(rows); row++) {
        float answer;
        MEASURE("tick", answer = tick(rows[row]));
        digest_float(answer);
    }
}
