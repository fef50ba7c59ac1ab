#include "check.h"

/* Within 4 in Q16, which is 6e-5. Either number may be signed. */
#define CHECK_CLOSE(actual, expected) CHECK((uint32_t)(actual) - (uint32_t)(expected) + 4u <= 8u)
