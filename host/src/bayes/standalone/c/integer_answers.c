/* Helpers for marginals in Q16. See common.c. */

//: probability
typedef uint32_t probability;

//: CERTAIN
#define CERTAIN UINT32_C(65536)

//: rounded 30
static probability rounded(const number *x)
{
    return x->exponent < -17 ? 0 : ((x->high >> (14 - x->exponent)) + 1) / 2;
}
