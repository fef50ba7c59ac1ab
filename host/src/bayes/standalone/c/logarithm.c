/* Helpers for fixed-point logarithms, which follow the core's `Log` and `LongLog`. See common.c. */

//: RANGE
/* A number is -log2 of a probability, in units of 2^-16, so a product is an addition. Whatever the
 * readings, every number but zero is below this. */
#define RANGE INT32_C(0x20000000)

//: ZERO
/* Times anything, it is still past the range, and does not overflow. */
#define ZERO INT32_C(0x3fffffff)

//: READ
#define READ(stored) ((number)READ32(stored))

//: is_zero
static int is_zero(const number *x)
{
    return *x >= RANGE;
}

//: settled 16
/* Readies a product for the next. */
APART static number settled(number x)
{
    return x < RANGE ? x : ZERO;
}

//: correction
/* log2(1 + 2^-gap), with both in units. */
static number correction(uint32_t gap)
{
    if (gap >> 11 >= sizeof sums / sizeof sums[0] - 1) return 0;
    const uint32_t above = READ16(sums[gap >> 11]), below = READ16(sums[(gap >> 11) + 1]);
    return (number)(above - ((((above - below) * (gap & 2047) >> 10) + 1) >> 1));
}

//: plus 96
/* The sum of two products. */
APART static number plus(number a, number b)
{
    const number large = a < b ? a : b, small = a < b ? b : a;
    return large < RANGE ? large - correction((uint32_t)small - (uint32_t)large) : ZERO;
}

//: mantissa
/* 2 to the minus the part of x below a whole bit, in units of 2^-30. */
static uint32_t mantissa(uint32_t x)
{
    const uint32_t above = READ32(powers[x >> 9 & 127]), below = READ32(powers[(x >> 9 & 127) + 1]);
    return above - ((above - below) * (x & 511) >> 9);
}

//: WIDTH
/* A plain sum drops every term below 2^-17 of it, so a long one has 31 more places. */
#define WIDTH 2

//: begin
static void begin(number sum[WIDTH])
{
    sum[0] = ZERO;
    sum[1] = INT32_C(0x40000000);
}

//: add_term 244
APART static void add_term(number sum[WIDTH], number term)
{
    const int is_larger = term < sum[0];
    if (term >= RANGE) return;
    const uint32_t gap = (uint32_t)(is_larger ? sum[0] - term : term - sum[0]);
    if (is_larger) sum[0] = term;
    if (gap >> 16 < 6) {
        sum[0] -= correction(gap);
        return;
    }
    if (is_larger) sum[1] = INT32_C(0x40000000);
    if (gap >> 16 < 48) {
        /* With x = 2^-gap, ln(1 + x) is nearly x / sqrt(1 + x). The constant is log2 log2 e. */
        const uint32_t small = gap + (uint32_t)correction(gap) / 2 - 34653u;
        const uint64_t change = (uint64_t)mantissa(small) << 17 >> (small >> 16);
        const uint32_t rest = (uint32_t)sum[1] - ((uint32_t)change & INT32_MAX);
        sum[0] -= (number)(change >> 31) + (number)(rest >> 31);
        sum[1] = (number)(rest & INT32_MAX);
    }
}

//: finish
static number finish(const number sum[WIDTH])
{
    return sum[0];
}

//: normalise 156
APART static void normalise(const number *table, size_t count, probability *out)
{
    const number sum = total(table, count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t share = table[i] > sum ? (uint32_t)(table[i] - sum) : 0;
        out[i] = share >> 16 > 17 ? 0 : ((mantissa(share) >> ((share >> 16) + 13)) + 1) / 2;
    }
}

//: weigh
/* A run weighs as much as its evidence. */
static void weigh(model_scratch *scratch, const number *evidence)
{
    scratch->weight = *evidence;
}

//: gather 128
/* Adds one run's marginal to the totals. */
APART static void gather(const number *table, size_t count, model_scratch *scratch, size_t first)
{
    const number sum = total(table, count);
    for (size_t i = 0; i < count; i++) {
        number *const own = &scratch->totals[(first + i) * WIDTH];
        if (!scratch->has_totals) begin(own);
        if (!is_zero(&table[i])) add_term(own, table[i] - sum + scratch->weight);
    }
}
