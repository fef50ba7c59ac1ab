/* Helpers for numbers with a 64-bit mantissa and an exponent of their own, which follow the core's
 * `Fine`. See common.c. */

//: constant
/* The two halves of an IEEE double. Only integer arithmetic touches it. */
typedef struct {
    uint32_t high, low;
} constant;

//: unpack 48
APART static const number *unpack(const constant *stored, number *out)
{
    const uint32_t high = READ32(stored->high), low = READ32(stored->low);
    out->high = high == 0 ? 0 : UINT32_C(0x80000000) | high << 11 | low >> 21;
    out->low = low << 11;
    out->exponent = (int32_t)(high >> 20) - 1023;
    return out;
}

//: is_zero
static int is_zero(const number *x)
{
    return x->high == 0;
}

//: WIDTH
/* A long sum needs no more room than a number. */
#define WIDTH 1

//: begin
static void begin(number *sum)
{
    sum->high = 0;
    sum->low = 0;
    sum->exponent = 0;
}

//: add 144
/* Adds a term that is not zero. */
APART static void add(number *sum, uint64_t mantissa, int32_t exponent)
{
    if (!is_zero(sum)) {
        uint64_t small = (uint64_t)sum->high << 32 | sum->low;
        int32_t gap = exponent - sum->exponent;
        if (gap < 0) {
            const uint64_t large = small;
            small = mantissa;
            mantissa = large;
            exponent = sum->exponent;
            gap = -gap;
        }
        small = gap < 64 ? small >> gap : 0;
        mantissa += small;
        if (mantissa < small) {
            mantissa = mantissa >> 1 | UINT64_C(0x8000000000000000);
            exponent++;
        }
    }
    sum->high = (uint32_t)(mantissa >> 32);
    sum->low = (uint32_t)mantissa;
    sum->exponent = exponent;
}

//: add_product 126
APART static void add_product(number *sum, const number *a, const number *b)
{
    if (is_zero(a) || is_zero(b)) return;
    const uint64_t product = (uint64_t)a->high * b->high + ((uint64_t)a->high * b->low >> 32) +
                             ((uint64_t)a->low * b->high >> 32);
    const int32_t carry = (int32_t)(product >> 63);
    add(sum, carry ? product : product << 1, a->exponent + b->exponent + carry);
}

//: invert_total 124
/* One over the sum of a table, to 31 bits, by long division. */
APART static void invert_total(const number *table, size_t count, number *out)
{
    uint32_t rest = INT32_MAX, quotient = 0;
    begin(out);
    for (const number *x = table; x < table + count; x++) {
        if (!is_zero(x)) add(out, (uint64_t)x->high << 32 | x->low, x->exponent);
    }
    for (int place = 0; place < 32; place++) {
        const uint32_t carry = rest >> 31;
        rest = rest << 1 | 1;
        quotient <<= 1;
        if (carry || rest >= out->high) {
            rest -= out->high;
            quotient++;
        }
    }
    out->high = quotient;
    out->low = 0;
    out->exponent = -out->exponent - 1;
}

//: normalise 94
APART static void normalise(const number *table, size_t count, probability *out)
{
    number inverse, share;
    invert_total(table, count, &inverse);
    for (size_t i = 0; i < count; i++) {
        begin(&share);
        add_product(&share, &table[i], &inverse);
        out[i] = is_zero(&share) ? 0 : rounded(&share);
    }
}

//: weigh 16
/* A run weighs as much as its evidence. */
static void weigh(model_scratch *scratch, const number *evidence)
{
    begin(&scratch->weight);
    add(&scratch->weight, (uint64_t)evidence->high << 32 | evidence->low, evidence->exponent);
}

//: gather 130
/* Adds one run's marginal to the totals. */
APART static void gather(const number *table, size_t count, model_scratch *scratch, size_t first)
{
    number inverse, factor;
    invert_total(table, count, &inverse);
    begin(&factor);
    add_product(&factor, &inverse, &scratch->weight);
    for (size_t i = 0; i < count; i++) {
        number *const own = &scratch->totals[(first + i) * WIDTH];
        if (!scratch->has_totals) begin(own);
        add_product(own, &table[i], &factor);
    }
}

//: conclude 20
/* Turns a variable's totals over all the runs into its marginal. */
APART static void conclude(model_scratch *scratch, size_t first, size_t count, probability *out)
{
    normalise(&scratch->totals[first], count, out);
}

//: keep 80
/* Makes a joint table the belief, with its largest entry near 1. A state that was ever possible
 * stays so: it sinks no lower than 2^-(2^29), where exponents could begin to overflow. */
APART static void keep(const number *joint, size_t count, number *mass)
{
    const int32_t lowest = -INT32_C(0x20000000);
    int32_t largest = INT32_MIN;
    for (size_t i = 0; i < count; i++) {
        if (!is_zero(&joint[i]) && joint[i].exponent > largest) largest = joint[i].exponent;
    }
    for (size_t i = 0; i < count; i++) {
        const int32_t exponent = is_zero(&joint[i]) ? 0 : joint[i].exponent - largest;
        mass[i].high = joint[i].high;
        mass[i].low = joint[i].low;
        mass[i].exponent = exponent < lowest ? lowest : exponent;
    }
}
