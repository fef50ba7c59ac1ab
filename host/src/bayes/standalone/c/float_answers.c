/* Helpers for marginals that are floats. See common.c. */

//: probability
typedef float probability;

//: CERTAIN
#define CERTAIN 1.0f

//: rounded 30
static probability rounded(const number *x)
{
    /* The mantissa's leading 1 adds to the exponent's field, and so does a carry from rounding. */
    const uint32_t field = (uint32_t)(x->exponent + 126) << 23;
    encoding raw;
    raw.bits = x->exponent < -126 ? 0 : field + ((x->high >> 7) + 1) / 2;
    return raw.value;
}
