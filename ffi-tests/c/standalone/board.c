/* Answers the cases in cases.h as host.c does, and measures the calls. */
#include <string.h>

#include "call.h"
#include "cases.h"
#include "check.h"

static const uint16_t cases[][MODEL_VARIABLES] = {CASES};

void test_main(void)
{
    for (size_t index = 0; index < COUNT(cases); index++) {
        int32_t status;
        memcpy(readings, cases[index], sizeof readings);
        MEASURE("call", status = CALL());
        print("answer ");
        print_u32((uint32_t)status);
        for (size_t i = 0; i < MODEL_MARGINALS; i++) {
            uint32_t bits;
            memcpy(&bits, &marginals[i], sizeof bits);
            print(" ");
            print_u32(bits);
        }
        print("\n");
        digest(marginals, sizeof marginals);
    }
    report("RAM bytes", MEMORY_BYTES);
#ifdef FLASH_BYTES
    report("flash bytes", FLASH_BYTES);
#endif
}
