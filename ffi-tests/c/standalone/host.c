/* Answers the cases in a file. Each is a count of calls and then their readings; its answer is the
 * last call's status and the bits of the marginals. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "call.h"

static probability marginals_before[MODEL_MARGINALS];

int main(int count, char **arguments)
{
    FILE *cases = fopen(arguments[count - 1], "r");
    unsigned calls, reading;
#ifdef __SSE__
    /* Like many a chip, flush subnormal numbers to zero. */
    _mm_setcsr(_mm_getcsr() | 0x8040u);
#endif
    assert(sizeof scratch == MODEL_SCRATCH_BYTES);
    while (fscanf(cases, "%u", &calls) == 1) {
        int32_t status = 0;
        for (int i = 0; i < MODEL_VARIABLES && fscanf(cases, "%u", &reading) == 1; i++) {
            readings[i] = (uint16_t)reading;
        }
        memset(&scratch, 0xff, sizeof scratch);
        memset(marginals, 0xee, sizeof marginals);
        memcpy(marginals_before, marginals, sizeof marginals);
#ifdef MODEL_BELIEF_SIZE
        const model_belief belief_before = belief;
#endif
        while (calls--) status = CALL();
        assert(status == 0 || memcmp(marginals, marginals_before, sizeof marginals) == 0);
#ifdef MODEL_BELIEF_SIZE
        assert(status == 0 || memcmp(&belief, &belief_before, sizeof belief) == 0);
#endif
        printf("answer %u", (unsigned)status);
        for (int i = 0; i < MODEL_MARGINALS; i++) {
            uint32_t bits;
            memcpy(&bits, &marginals[i], sizeof bits);
            printf(" %u", (unsigned)bits);
        }
        printf("\n");
    }
    return fclose(cases);
}
