/* The test harness, the same on the host and on the boards. It uses no heap, no printf and
 * no doubles, so any of those in the firmware came from the code under test. */
#ifndef CHECK_H
#define CHECK_H

#include "surmise.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each test program defines this. */
void test_main(void);

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A failed check reports its place and ends the program. */
#define CHECK(condition) check_true((condition) ? 1 : 0, #condition, __FILE__, __LINE__)
#define CHECK_STATUS(call, expected) check_status((call), (expected), __FILE__, __LINE__)
#define CHECK_OK(call) CHECK_STATUS(call, SURMISE_OK)
/* Within `tolerance`, times the expected magnitude where that exceeds 1. */
#define CHECK_NEAR(actual, expected, tolerance) \
    check_near((actual), (expected), (tolerance), __FILE__, __LINE__)

/* Adds to a hash that must come out the same on every target. */
void digest(const void *bytes, size_t count);
void digest_u32(uint32_t value);
void digest_float(float value);

/* Counts instructions and stack on a board; both are 0 on the host. `measure_end` returns the
 * instructions, and keeps the largest of each figure seen under `name`, unless that is NULL. */
void measure_begin(void);
uint32_t measure_end(const char *name);
#define MEASURE(name, statement) \
    do {                         \
        measure_begin();         \
        statement;               \
        measure_end(name);       \
    } while (0)

/* Publishes a figure in which smaller is better, such as "RAM bytes". */
void report(const char *name, uint32_t value);

void print(const char *text);
void print_u32(uint32_t value);

void check_true(int holds, const char *condition, const char *file, int line);
void check_status(surmise_status actual, surmise_status expected, const char *file, int line);
void check_near(float actual, float expected, float tolerance, const char *file, int line);

#ifdef __cplusplus
}
#endif
#endif
