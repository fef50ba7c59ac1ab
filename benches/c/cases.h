/* What the network benchmarks share: reading numbers, and timing a pass over the cases.
 * A file of cases has their count; then for each, a count and that many variables and states. */
#ifndef CASES_H
#define CASES_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static FILE *open_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file) exit(1);
    return file;
}

static double read_number(FILE *file)
{
    double number;
    if (fscanf(file, "%lf", &number) != 1) exit(1);
    return number;
}

/* A count, then `width` integers for each item. */
typedef struct {
    int count;
    int *items;
} list;

static list read_list(FILE *file, int width)
{
    list result;
    result.count = (int)read_number(file);
    result.items = (int *)calloc((size_t)(result.count * width + 1), sizeof(int));
    for (int i = 0; i < result.count * width; i++) result.items[i] = (int)read_number(file);
    return result;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The seconds a case in the fastest pass, and the checksum of the first case. */
typedef struct {
    double seconds, checksum;
} timing;

/* `query` returns a checksum: the sum of every variable's first probability. */
static timing time_cases(const char *path, double (*query)(list readings))
{
    FILE *file = open_file(path);
    int count = (int)read_number(file);
    list *cases = (list *)calloc((size_t)count, sizeof(list));
    for (int i = 0; i < count; i++) cases[i] = read_list(file, 2);
    double start = now(), best = 1e30, checksum = 0;
    do {
        double began = now();
        for (int i = count - 1; i >= 0; i--) checksum = query(cases[i]);
        if (now() - began < best) best = now() - began;
    } while (now() - start < 0.5);
    timing result = {best / count, checksum};
    return result;
}

static inline void print_timing(timing result)
{
    printf("{\"seconds\": %g, \"checksum\": %.9g}\n", result.seconds, result.checksum);
}
#endif
