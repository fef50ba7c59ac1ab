/* One core's limits: f32 multiply-adds a second, unfused as in the library, and bytes read a second. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef float lanes __attribute__((vector_size(32)));

static double now(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static double multiply_adds(void)
{
    enum { CHAINS = 14, ROUNDS = 5000000 };
    volatile float seed = 0.5f;
    lanes chains[CHAINS], factor = seed - (lanes){0};
    for (int i = 0; i < CHAINS; i++) chains[i] = factor + (float)i;
    double start = now();
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 14
        for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * factor + factor;
    }
    for (int i = 0; i < CHAINS; i++) seed += chains[i][0];
    return 8.0 * CHAINS * ROUNDS / (now() - start);
}

static double bytes_read(const uint64_t *words, size_t count)
{
    volatile uint64_t sink;
    uint64_t total = 0;
    double start = now();
    for (size_t i = 0; i < count; i++) total += words[i];
    sink = total;
    (void)sink;
    return 8.0 * (double)count / (now() - start);
}

int main(void)
{
    const size_t count = 1 << 26;
    uint64_t *words = memset(malloc(8 * count), 1, 8 * count);
    double arithmetic = 0, bandwidth = 0;
    for (int run = 0; run < 5; run++) {
        double operations = multiply_adds(), bytes = bytes_read(words, count);
        if (operations > arithmetic) arithmetic = operations;
        if (bytes > bandwidth) bandwidth = bytes;
    }
    printf("{\"multiply_adds\": %g, \"bytes\": %g}\n", arithmetic, bandwidth);
    return 0;
}
