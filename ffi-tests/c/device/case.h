/* What the cases share: a generator, a check on statuses, and the verdict. */
#ifndef CASE_H
#define CASE_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "platform.h"

/* Each case is written as a program of its own, and the harness runs its `main`. */
#define main run_case
int run_case(void);

void test_main(void) { CHECK(run_case() == 0); }

#ifdef ON_BOARD
/* A board has no printf, and shows only the format. */
#define printf print_format
#define exit platform_exit
static inline void print_format(const char *format, ...) { print(format); }
#endif

#define ALL SURMISE_ALL_ACTIONS

/* Far more than any case needs, so that a fix may make an object larger. */
#define ROOM 32768

/* Ends the case as failed if a call that has to succeed does not. */
#define MUST(call) must((call), #call, __LINE__)

static inline surmise_status must(surmise_status status, const char *call, int line) {
    if (status < 0) {
        printf("line %d: %s: %s\n", line, call, surmise_status_name(status));
        exit(1);
    }
    return status;
}

/* A number in [0, 1), by SplitMix64. The world's luck does not depend on the library's. */
static inline double uniform(void) {
    static uint64_t state = 1;
    uint64_t bits = state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return (double)((bits ^ bits >> 31) >> 11) / 9007199254740992.0;
}

static inline int chance(double probability) { return uniform() < probability; }

static inline uint32_t below(uint32_t count) { return (uint32_t)(uniform() * count); }

/* Prints the case's figure as the last word of the output, and gives the exit status. */
static inline int verdict(int right, const char *what, double figure) {
    printf("%s; %s: %g\n", right ? "right" : "WRONG", what, figure);
    digest_float((float)figure);
    return !right;
}

#endif
