/* Helpers for numbers that are floats. See common.c. */

//: ZERO
#define ZERO 0.0f

//: READ
#ifdef __AVR__
#define READ(stored) pgm_read_float(&(stored))
#else
#define READ(stored) (stored)
#endif

//: LOOPS
/* Where there is room, a step's loops are copied into their caller, and unrolled into vectors. */
#if IS_ROOMY
#define LOOPS __attribute__((always_inline)) inline
#else
#define LOOPS APART
#endif

//: UNSHARED
/* A step's result never overlaps its operands. */
#if IS_ROOMY
#define UNSHARED __restrict
#else
#define UNSHARED
#endif

//: is_zero
/* The tables are scaled so that nothing underflows, whatever the readings. */
static int is_zero(const number *x)
{
    return *x <= 0.0f;
}

//: WIDTH
/* A long sum also keeps what rounding has left out of it (Kahan 1965). */
#define WIDTH 2

//: begin
static void begin(number sum[WIDTH])
{
    sum[0] = sum[1] = 0.0f;
}

//: add_term
static void add_term(number sum[WIDTH], number term)
{
    const number before = sum[0], change = term + sum[1];
    sum[0] = before + change;
    sum[1] = change - (sum[0] - before);
}

//: finish
static number finish(const number sum[WIDTH])
{
    return sum[0];
}

//: normalise 40
LOOPS static void normalise(const number *table, size_t count, probability *out)
{
    const number sum = total(table, count);
    for (size_t i = 0; i < count; i++) out[i] = table[i] / sum;
}

//: exponent_of
static int32_t exponent_of(number x)
{
    encoding raw;
    raw.value = x;
    return (int32_t)(raw.bits >> 23) - 127;
}

//: rescale 92
/* Multiplies a table by the power of two that gives its largest entry this exponent, and returns
 * the power. Its other entries are known to be near enough to stay in range. */
LOOPS static int32_t rescale(number *table, size_t count, int32_t exponent)
{
    /* Floats are in the order of their bits, which vectors and chips compare faster. */
    int32_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        encoding raw;
        raw.value = table[i];
        largest = (int32_t)raw.bits > largest ? (int32_t)raw.bits : largest;
    }
    const int32_t power = exponent - ((largest >> 23) - 127);
    for (size_t i = 0; i < count; i++) {
        encoding raw;
        raw.value = table[i];
        raw.bits += (int32_t)raw.bits > 0 ? (uint32_t)power << 23 : 0;
        table[i] = raw.value;
    }
    return power;
}

//: power_of_two
static number power_of_two(int32_t exponent)
{
    encoding raw;
    raw.bits = exponent < -126 ? 0 : (uint32_t)(exponent + 127) << 23;
    return raw.value;
}

//: weigh 140
/* A run weighs as much as its evidence, in units of the largest so far. Where that is a new one,
 * the earlier runs' totals fade to suit. */
static void weigh(model_scratch *scratch, const number *evidence)
{
    const int32_t own = exponent_of(*evidence), exponent = own - scratch->power;
    const int32_t before = scratch->has_totals ? scratch->unit : exponent;
    scratch->unit = exponent > before ? exponent : before;
    scratch->fade = power_of_two(before - scratch->unit);
    scratch->weight = *evidence / power_of_two(own) * power_of_two(exponent - scratch->unit);
}

//: gather 120
/* Adds one run's marginal to the totals. */
APART static void gather(const number *table, size_t count, model_scratch *scratch, size_t first)
{
    const number sum = total(table, count);
    for (size_t i = 0; i < count; i++) {
        number *const own = &scratch->totals[(first + i) * WIDTH];
        if (!scratch->has_totals) begin(own);
        own[0] *= scratch->fade;
        own[1] *= scratch->fade;
        add_term(own, table[i] / sum * scratch->weight);
    }
}
