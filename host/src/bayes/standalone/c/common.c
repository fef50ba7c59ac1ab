/* Helpers for every form of number. Each starts with its name and about its bytes of flash. The
 * first file to define a name wins, and this one is read last. */

//: APART
/* Keeps a function from being copied into its callers, which would cost flash and stack. */
#ifdef __GNUC__
#define APART __attribute__((noinline))
#else
#define APART
#endif

//: IS_ROOMY
/* Whether this is an optimised build for a computer that has vectors, and no flash to save. */
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__) && (defined(__x86_64__) || defined(__aarch64__))
#define IS_ROOMY 1
#else
#define IS_ROOMY 0
#endif

//: LOOPS
#define LOOPS APART

//: UNSHARED
#define UNSHARED

//: STRAIGHT
/* The same for a list of steps. GCC multiplies and adds in one Arm instruction, with the same
 * rounding, only if it is asked to save space. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__arm__) && defined(__ARM_FP)
#define STRAIGHT APART __attribute__((optimize("Os", "schedule-insns", "sched-pressure")))
#elif IS_ROOMY && !defined(__clang__)
#define STRAIGHT APART __attribute__((optimize("O3")))
#else
#define STRAIGHT APART
#endif

//: STORED
/* An AVR would copy constants to its RAM, unless told to leave them in flash. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define STORED PROGMEM
#else
#define STORED
#endif

//: READ16
#ifdef __AVR__
#define READ16(stored) pgm_read_word(&(stored))
#else
#define READ16(stored) (stored)
#endif

//: READ32
#ifdef __AVR__
#define READ32(stored) pgm_read_dword(&(stored))
#else
#define READ32(stored) (stored)
#endif

//: number
typedef model_number number;

//: constant
typedef number constant;

//: encoding
typedef union {
    float value;
    uint32_t bits;
} encoding;

//: rule
/* Whether a variable never has a reading, may have one, or must. */
enum { NEVER, MAYBE, ALWAYS };

typedef struct {
    uint16_t states, role;
} rule;

//: check 60
/* Returns 0, or what is wrong with the readings. */
static int32_t check(const uint16_t *readings)
{
    int32_t status = 0;
    for (size_t i = 0; i < MODEL_VARIABLES; i++) {
        if (readings[i] == MODEL_NO_READING) {
            if (READ16(rules[i].role) == ALWAYS) status = MODEL_MISSING_READING;
        } else if (readings[i] >= READ16(rules[i].states)) {
            return MODEL_OUT_OF_RANGE;
        } else if (READ16(rules[i].role) == NEVER) {
            return MODEL_OUTSIDE_PLAN;
        }
    }
    return status;
}

//: OPTION
/* A reading as an index, in which no reading is -1. */
#define OPTION(reading) ((int16_t)(reading))

//: certain 44
/* The marginal of a variable whose state is known. */
APART static void certain(size_t state, size_t count, probability *out)
{
    for (size_t i = 0; i < count; i++) out[i] = i == state ? CERTAIN : 0;
}

//: total 48
LOOPS static number total(const number *table, size_t count)
{
    number sum[WIDTH];
    begin(sum);
    for (size_t i = 0; i < count; i++) add_term(sum, table[i]);
    return finish(sum);
}

//: turn 8
/* Takes a conditioned variable to its next state. Returns 0 as it goes back to the first. */
static int turn(uint16_t *state, uint16_t count)
{
    if (++*state == count) *state = 0;
    return *state != 0;
}

//: conclude 42
/* Turns a variable's totals over all the runs into its marginal. */
APART static void conclude(model_scratch *scratch, size_t first, size_t count, probability *out)
{
    for (size_t i = 0; i < count; i++) {
        scratch->cell[i] = finish(&scratch->totals[(first + i) * WIDTH]);
    }
    normalise(scratch->cell, count, out);
}

//: observe_bits 140
/* Floats are compared by their bits, so that no float helper is linked. */
static int32_t observe_bits(uint16_t *readings, uint32_t variable, uint32_t bits)
{
    const uint32_t sign = UINT32_C(0x80000000), size = bits & ~sign;
    const uint32_t rank = bits & sign ? sign - size : sign + size;
    if (!readings) return MODEL_NULL_POINTER;
    if (variable >= MODEL_VARIABLES) return MODEL_OUT_OF_RANGE;
    const uint32_t first = READ32(first_cut[variable]);
    if (first == UINT32_MAX) return MODEL_UNSUPPORTED;
    const uint16_t states = READ16(rules[variable].states);
    uint16_t state = 0;
    while (state + 1 < states && READ32(cuts[first + state]) <= rank) state++;
    readings[variable] = size > UINT32_C(0x7f800000) ? (uint16_t)MODEL_NO_READING : state;
    return 0;
}

//: ratio_bits 220
/* The bits of the float that is nearest to a fraction, by long division. */
static uint32_t ratio_bits(int32_t numerator, uint32_t denominator)
{
    uint64_t rest = numerator < 0 ? 0u - (uint32_t)numerator : (uint32_t)numerator;
    uint64_t divisor = denominator;
    uint32_t field = 126, digits = 0;
    if (numerator == 0) return 0;
    for (; rest >= 2 * divisor; divisor *= 2) field++;
    for (; rest < divisor; rest *= 2) field--;
    for (int place = 0; place < 25; place++, rest *= 2) {
        digits = 2 * digits + (rest >= divisor);
        if (rest >= divisor) rest -= divisor;
    }
    /* A tie goes to the even neighbour. The leading 1 adds to the exponent's field. */
    if (rest != 0 || (digits & 2) != 0) digits++;
    return (numerator < 0 ? UINT32_C(0x80000000) : 0) + (field << 23) + digits / 2;
}
