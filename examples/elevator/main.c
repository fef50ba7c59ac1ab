/* Compares the controllers on the same passengers. `make elevator` runs this. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lift.h"
#include "pictures.h"

static const char usage[] =
    "usage: elevator [--hours N] [--traffic down-peak|up-peak|mixed] [--output STEM] [--watch]\n"
    "  --hours    simulated hours of each traffic, from 2 to 500 (30)\n"
    "  --traffic  only this traffic (all three)\n"
    "  --output   also write STEM.json and STEM.svg\n"
    "  --watch    animate our controller instead\n";

/* Hours are seeded from 1. Settings were tuned on seeds from 1,000 only. */
enum { MOST_HOURS = 500, LIFT_STEPS = 100000 };

static const char *const contender_keys[CONTENDERS] = { "surmise", "huff", "lqf", "collective" };
static const char *const contender_names[CONTENDERS] = { "look-ahead (Surmise)", "highest floor first", "longest queue first", "collective control" };
static const char *const traffic_names[TRAFFIC_KINDS] = { "down-peak", "up-peak", "mixed" };

/* A mean over hours, and half the width of its 95% confidence interval. */
typedef struct {
    double mean, margin;
} estimate;

typedef struct {
    estimate wait, saving; /* `saving` is what our controller saves, hour by hour */
    double mean_square, longest;
} summary;

/* Student's t at 97.5%: exact up to 3 degrees of freedom, and then by Fisher's expansion. */
static double student(int freedom)
{
    static const double first[] = { 12.706, 4.303, 3.182 };
    double n = freedom;
    return freedom <= 3 ? first[freedom - 1] : 1.96 + 2.372 / n + 2.823 / (n * n) + 2.556 / (n * n * n);
}

static estimate summarise(const double *values, int count)
{
    double mean = 0.0, squares = 0.0;
    for (int i = 0; i < count; i++) mean += values[i] / count;
    for (int i = 0; i < count; i++) squares += (values[i] - mean) * (values[i] - mean);
    return (estimate){ mean, student(count - 1) * sqrt(squares / count / (count - 1)) };
}

static void compare(traffic kind, int hours, summary *results)
{
    static double means[CONTENDERS][MOST_HOURS], savings[MOST_HOURS];
    printf("\n%s traffic, %d simulated hours, with 95%% intervals\n", traffic_names[kind], hours);
    printf("%-22s %14s %8s %11s   %s\n", "", "mean wait, s", "wait^2", "longest, s", "look-ahead saves");
    fflush(stdout);
    for (contender who = SURMISE; who < CONTENDERS; who++) {
        summary *result = &results[who];
        for (int hour = 0; hour < hours; hour++) {
            waits seen = run_hour(who, kind, 1 + hour, NULL, NULL);
            means[who][hour] = seen.mean;
            savings[hour] = seen.mean - means[SURMISE][hour];
            result->mean_square += seen.mean_square / hours;
            result->longest = fmax(result->longest, seen.longest);
        }
        result->wait = summarise(means[who], hours);
        result->saving = summarise(savings, hours);
        printf("%-22s %7.2f ± %4.2f %8.0f %11.0f", contender_names[who], result->wait.mean,
               result->wait.margin, result->mean_square, result->longest);
        if (who != SURMISE) {
            printf("   %.1f ± %.1f%%", 100.0 * result->saving.mean / result->wait.mean,
                   100.0 * result->saving.margin / result->wait.mean);
        }
        putchar('\n');
    }
}

typedef struct {
    float optimum, existing;
    lift_life lives[2];
} lift_results;

static bool learn_the_lift(lift_results *lift)
{
    static const char *const names[] = { "Q-learning", "E3" };
    if (lift_optimum(&lift->optimum) || lift_existing_value(&lift->existing)) return false;
    printf("\nthe 96-state lift: exact values, after %d steps in each stage\n", LIFT_STEPS);
    printf("optimum %.3f, existing controller %.3f\n", lift->optimum, lift->existing);
    printf("%-11s %10s %10s %16s %10s\n", "", "shadowing", "in charge", "after power cut", "at the end");
    for (lift_learner learner = Q_LEARNING; learner <= E3; learner++) {
        lift_life *life = &lift->lives[learner];
        if (lift_learn(learner, LIFT_STEPS, 1, life) != SURMISE_OK) return false;
        printf("%-11s %10.3f %10.3f %16.3f %10.3f\n", names[learner], life->after_shadowing,
               life->when_saved, life->after_power_cut, life->at_the_end);
    }
    return true;
}

static void write_waits(FILE *json, const summary *results)
{
    static const char *const keys[] = { "mean_wait", "wait_margin", "saving_margin", "mean_squared_wait" };
    for (int key = 0; key < 4; key++) {
        fprintf(json, "%s\"%s\": {", key ? ", " : "", keys[key]);
        for (contender who = SURMISE; who < CONTENDERS; who++) {
            const summary *s = &results[who];
            double values[] = { s->wait.mean, s->wait.margin, s->saving.margin, s->mean_square };
            fprintf(json, "%s\"%s\": %.4f", who ? ", " : "", contender_keys[who], values[key]);
        }
        fputc('}', json);
    }
}

typedef struct {
    int hours;
    traffic first, last;
    summary results[TRAFFIC_KINDS][CONTENDERS];
    lift_results lift;
} comparison;

/* The first traffic's waits are also at the top level. */
static void write_json(FILE *json, const comparison *all)
{
    fprintf(json, "{\n  \"simulated\": true, \"hours\": %d,\n  ", all->hours);
    write_waits(json, all->results[all->first]);
    for (traffic kind = all->first; kind <= all->last; kind++) {
        fprintf(json, ",\n  %s\"%s\": {", kind == all->first ? "\"traffic\": {" : "", traffic_names[kind]);
        write_waits(json, all->results[kind]);
        fputc('}', json);
    }
    fprintf(json, "},\n  \"lift\": {\"optimum\": %.4f, \"existing\": %.4f, \"q\": %.4f, \"e3\": %.4f}\n}\n",
            all->lift.optimum, all->lift.existing, all->lift.lives[Q_LEARNING].at_the_end,
            all->lift.lives[E3].at_the_end);
}

static void write_svg(FILE *svg, const comparison *all)
{
    (void)all;
    draw_paths(svg, 1);
}

/* Writes beside the file and then renames, so that it is whole or untouched. */
static bool write_file(const char *stem, const char *extension,
                       void (*write)(FILE *, const comparison *), const comparison *all)
{
    char path[FILENAME_MAX], draft[FILENAME_MAX + 8];
    if (snprintf(path, sizeof path, "%s.%s", stem, extension) >= (int)sizeof path) return false;
    snprintf(draft, sizeof draft, "%s.part", path);
    FILE *file = fopen(draft, "w");
    if (file) {
        write(file, all);
        bool is_whole = !ferror(file);
        if (fclose(file) == 0 && is_whole && rename(draft, path) == 0) return true;
    }
    perror(path);
    remove(draft);
    return false;
}

int main(int count, char **arguments)
{
    static comparison all = { .hours = 30, .first = DOWN_PEAK, .last = MIXED };
    const char *stem = NULL;
    bool watching = false, understood = true;
    for (int i = 1; i < count && understood; i++) {
        const char *flag = arguments[i], *value = i + 1 < count ? arguments[i + 1] : NULL;
        if (strcmp(flag, "--watch") == 0) {
            watching = true;
            continue;
        } else if (value && strcmp(flag, "--hours") == 0) {
            char *end;
            long hours = strtol(value, &end, 10);
            understood = *end == '\0' && hours >= 2 && hours <= MOST_HOURS;
            all.hours = (int)hours;
        } else if (value && strcmp(flag, "--traffic") == 0) {
            all.first = DOWN_PEAK;
            while (all.first < TRAFFIC_KINDS && strcmp(value, traffic_names[all.first]) != 0) all.first++;
            understood = (all.last = all.first) < TRAFFIC_KINDS;
        } else {
            understood = value && strcmp(flag, "--output") == 0;
            stem = value;
        }
        i++;
    }
    if (!understood) return fputs(usage, stderr), 2;
    if (watching) return animate(all.first, 1), EXIT_SUCCESS;

    for (traffic kind = all.first; kind <= all.last; kind++) compare(kind, all.hours, all.results[kind]);
    if (!learn_the_lift(&all.lift)) return fputs("elevator: the lift failed\n", stderr), EXIT_FAILURE;
    bool is_written = !stem || (write_file(stem, "json", write_json, &all) && write_file(stem, "svg", write_svg, &all));
    return is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}
