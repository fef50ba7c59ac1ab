/* Running in slices: the longest call, and whether slicing changes the answers. */
#ifndef SLICES_H
#define SLICES_H

#include <string.h>

#include "check.h"
#include "platform.h"

/* MEASURE paints the stack, which would take far longer than these many short calls. */
#ifndef ON_BOARD
#define counter_start()
#define counter_stop() 0u
#endif

static uint32_t longest_call;

static inline void note_call(uint32_t instructions)
{
    if (instructions > longest_call) longest_call = instructions;
}

static inline void report_calls(const char *name)
{
    report(name, longest_call);
    report("longest call: instructions", longest_call);
    longest_call = 0;
}

/* Calls `run` with a budget of 100 until it ends. */
#define RUN_IN_SLICES(status, run, handle) \
    do {                                   \
        counter_start();                   \
        status = run(handle, 100);         \
        note_call(counter_stop());         \
    } while (status == SURMISE_PENDING)

/* The answers of a sliced run, and then of a whole one. */
static float answers[2][8192];
static size_t answered[2];

static inline void keep(int is_whole, float answer)
{
    CHECK(answered[is_whole] < COUNT(answers[0]));
    answers[is_whole][answered[is_whole]++] = answer;
}

/* Checks that slicing changed no bit, and reports the case's longest call. */
static inline void end_case(const char *name)
{
    CHECK(answered[0] > 0 && answered[0] == answered[1]);
    CHECK(memcmp(answers[0], answers[1], answered[0] * sizeof(float)) == 0);
    digest(answers[0], answered[0] * sizeof(float));
    answered[0] = answered[1] = 0;
    report_calls(name);
}

static inline float uniform(void)
{
    static uint32_t state = 1;
    state = state * 1664525u + 1013904223u;
    return (float)(state >> 8) / 16777216.0f;
}

#endif
