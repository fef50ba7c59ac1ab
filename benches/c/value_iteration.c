/* A plain value iteration, as one would first write it: sparse rows, two buffers, and the span
 * test. Reads a sorted table with numbered states, and prints seconds and state 1's value. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MOST 5000000

static int first_pair[MOST], first_row[MOST], successor[MOST], states;
static double reward[MOST], probability[MOST], buffers[2][MOST];

static int read_table(const char *path)
{
    int state, action, last_state = -1, last_action = -1, pairs = 0, rows = 0;
    double r;
    FILE *file = fopen(path, "r");
    if (!file || fscanf(file, "%*s") != 0) return 0;
    while (rows < MOST - 1 &&
           fscanf(file, "%d,%d,%d,%lf,%lf", &state, &action, &successor[rows], &probability[rows], &r) == 5) {
        if (state != last_state) first_pair[states++] = pairs;
        if (state != last_state || action != last_action) first_row[pairs++] = rows;
        reward[pairs - 1] += probability[rows++] * r;
        last_state = state, last_action = action;
    }
    first_pair[states] = pairs, first_row[pairs] = rows;
    return feof(file);
}

static double solve(double discount, double tolerance)
{
    double *values = buffers[0], *next = buffers[1], future = discount / (1 - discount);
    for (int s = 0; s < states; s++) values[s] = 0;
    for (;;) {
        double low = INFINITY, high = -INFINITY;
        for (int s = 0; s < states; s++) {
            double best = -INFINITY;
            for (int pair = first_pair[s]; pair < first_pair[s + 1]; pair++) {
                double sum = 0;
                for (int row = first_row[pair]; row < first_row[pair + 1]; row++) {
                    sum += probability[row] * values[successor[row]];
                }
                sum = reward[pair] + discount * sum;
                best = sum > best ? sum : best;
            }
            double change = best - values[s];
            low = change < low ? change : low, high = change > high ? change : high;
            next[s] = best;
        }
        if (future * (high - low) / 2 <= tolerance) return next[1] + future * (high + low) / 2;
        double *old = values;
        values = next, next = old;
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int count, char **arguments)
{
    if (count != 4 || !read_table(arguments[1])) return 1;
    double start = now(), best = INFINITY, value = 0;
    for (int runs = 0; runs < 3 || now() - start < 1; runs++) {
        double began = now();
        value = solve(atof(arguments[2]), atof(arguments[3]));
        double seconds = now() - began;
        best = seconds < best ? seconds : best;
    }
    printf("%g %.9g\n", best, value);
    return 0;
}
