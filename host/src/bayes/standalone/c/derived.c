//: bits_of
static uint32_t bits_of(float value)
{
    encoding raw;
    raw.value = value;
    return raw.bits;
}

//: SIGN
#define SIGN UINT32_C(0x80000000)

//: INFINITE
#define INFINITE UINT32_C(0x7f800000)

//: NONUMBER
#define NONUMBER UINT32_C(0x7fc00000)

//: is_far_bits 72
static int is_far_bits(uint32_t variable, uint32_t bits)
{
    const uint32_t size = bits & ~SIGN;
    const uint32_t rank = bits & SIGN ? SIGN - size : SIGN + size;
    if (size > INFINITE) return 0;
    return rank < READ32(ranges[2 * variable]) || rank > READ32(ranges[2 * variable + 1]);
}

//: take_bits 40
/* A variable with no cuts keeps its reading. */
static void take_bits(uint16_t *readings, uint8_t *is_far, uint32_t variable, uint32_t bits)
{
    (void)observe_bits(readings, variable, bits);
    if (is_far) is_far[variable] = (uint8_t)is_far_bits(variable, bits);
}

//: field_of 8
/* A finite float's magnitude is its whole mantissa times 2^(field - 150). */
static int32_t field_of(uint32_t bits)
{
    const int32_t field = (int32_t)(bits >> 23 & 0xff);
    return field == 0 ? 1 : field;
}

//: mantissa_of 16
static uint64_t mantissa_of(uint32_t bits)
{
    return (bits & ~SIGN) - ((uint32_t)(field_of(bits) - 1) << 23);
}

//: nearest_bits 170
/* The magnitude that is nearest to one with these parts. A tie goes to the even neighbour. */
APART static uint32_t nearest_bits(uint64_t mantissa, int32_t field)
{
    if (mantissa == 0) return 0;
    for (; mantissa >> 25 == 0; field--) mantissa *= 2;
    /* Two more bits are kept than a float has, and the last says whether any were lost. */
    for (field += 2; mantissa >> 26 != 0 || field < 1; field++) {
        mantissa = mantissa >> 1 | (mantissa & 1);
    }
    if (field >= 255) return INFINITE;
    const uint32_t low = (uint32_t)mantissa;
    return ((uint32_t)(field - 1) << 23) + ((low + 1 + (low >> 2 & 1)) >> 2);
}

//: product_bits 150
/* The bits of a * b. Made in integers, they are the same on every chip and with any compiler's flags. */
APART static uint32_t product_bits(uint32_t a, uint32_t b)
{
    const uint32_t sign = (a ^ b) & SIGN, x = a & ~SIGN, y = b & ~SIGN;
    const uint32_t large = x > y ? x : y;
    if (large >= INFINITE) return x == 0 || y == 0 ? NONUMBER : sign | large;
    return sign | nearest_bits(mantissa_of(a) * mantissa_of(b), field_of(a) + field_of(b) - 150);
}

//: difference_bits 220
/* The bits of a - b, in integers. */
APART static uint32_t difference_bits(uint32_t a, uint32_t b)
{
    const int is_first = (a & ~SIGN) >= (b & ~SIGN);
    const uint32_t large = is_first ? a : b ^ SIGN, small = is_first ? b ^ SIGN : a;
    const int32_t gap = field_of(large) - field_of(small);
    if (a == b) return (a & ~SIGN) >= INFINITE ? NONUMBER : 0;
    if ((large & ~SIGN) >= INFINITE || gap > 32) return large;
    const uint64_t x = mantissa_of(large) << gap, y = mantissa_of(small);
    const uint64_t size = (large ^ small) & SIGN ? x - y : x + y;
    return (large & SIGN) | nearest_bits(size, field_of(small));
}
