/* No call to run a polytree or Gibbs sampling takes long, whatever the gate. */
#include "slices.h"

#define MOST_VARIABLES 3001
#define MOST_NUMBERS 40000
#define WIDEST 500

static surmise_word draft[SURMISE_NETWORK_BUILDER_WORDS(MOST_VARIABLES, MOST_VARIABLES, MOST_NUMBERS)];
static surmise_word memory[100000];
static float numbers[MOST_NUMBERS];
static const void *image;
static size_t image_bytes;

enum gate { TABLE, NOISY_MAX, SIGMOID };

/* A variable with parents and children, of which every second one is observed. */
struct star {
    const char *name;
    enum gate gate;
    uint32_t parents, parent_states, states, children;
    /* Whether a whole run of Gibbs sampling is quick. */
    int is_sampled;
};

/* Returns how many numbers it wrote. A noisy gate's rows favour state 0. */
static size_t fill_rows(uint32_t rows, uint32_t states, float favour)
{
    CHECK(rows * states <= MOST_NUMBERS);
    for (float *row = numbers; row < numbers + rows * states; row += states) {
        float sum = 0.0f;
        for (uint32_t i = 0; i < states; i++) sum += row[i] = 0.5f + uniform() + (i ? 0.0f : favour);
        for (uint32_t i = 0; i < states; i++) row[i] /= sum;
    }
    return rows * states;
}

static void build(const struct star *star)
{
    static uint32_t parents[MOST_VARIABLES];
    uint32_t centre, child, rows = 1, draws = star->parents * star->parent_states + 1;
    surmise_network_builder *builder;
    CHECK_OK(surmise_network_builder_init(MOST_VARIABLES, MOST_VARIABLES, MOST_NUMBERS, draft,
                                          sizeof draft, &builder));
    for (uint32_t i = 0; i < star->parents; i++, rows *= star->parent_states) {
        CHECK_OK(surmise_network_builder_add(builder, star->parent_states, NULL, 0, numbers,
                                             fill_rows(1, star->parent_states, 0.0f), &parents[i]));
    }
    if (star->gate == TABLE) {
        CHECK_OK(surmise_network_builder_add(builder, star->states, parents, star->parents, numbers,
                                             fill_rows(rows, star->states, 0.0f), &centre));
    } else if (star->gate == NOISY_MAX) {
        CHECK_OK(surmise_network_builder_add_noisy_max(builder, star->states, parents, star->parents,
                                                       numbers, fill_rows(draws, star->states, 99.0f),
                                                       &centre));
    } else {
        for (uint32_t i = 0; i < draws; i++) numbers[i] = 0.2f * uniform() - 0.1f;
        CHECK_OK(surmise_network_builder_add_sigmoid(builder, parents, star->parents, numbers, draws,
                                                     &centre));
    }
    for (uint32_t i = 0; i < star->children; i++) {
        CHECK_OK(surmise_network_builder_add(builder, 2, &centre, 1, numbers,
                                             fill_rows(star->states, 2, 0.0f), &child));
    }
    CHECK_OK(surmise_network_builder_finish(builder, &image, &image_bytes));
}

/* Runs an `object` in slices and then whole, and keeps the centre's marginal. */
#define RUN_BOTH_WAYS(object, options)                                                       \
    for (int is_whole = 0; is_whole < 2; is_whole++) {                                       \
        surmise_status status;                                                               \
        object *handle;                                                                      \
        CHECK_OK(object##_init(image, image_bytes, options, memory, sizeof memory, &handle)); \
        for (uint32_t child = 0; child < star->children; child += 2) {                       \
            CHECK_OK(object##_observe(handle, star->parents + 1 + child, child / 2 % 2));    \
        }                                                                                    \
        if (is_whole) {                                                                      \
            status = object##_run(handle, SURMISE_UNLIMITED);                                \
        } else {                                                                             \
            /* A reading that comes while the run is taking them waits for the next. */      \
            CHECK_STATUS(object##_run(handle, 0), SURMISE_PENDING);                          \
            CHECK_OK(object##_observe(handle, star->parents + star->children, 1));           \
            CHECK_OK(object##_observe(handle, star->parents, 1));                            \
            RUN_IN_SLICES(status, object##_run, handle);                                     \
        }                                                                                    \
        CHECK(status == SURMISE_OK || status == SURMISE_NOT_CONVERGED);                      \
        CHECK_OK(object##_marginal(handle, star->parents, numbers, WIDEST));                 \
        for (uint32_t i = 0; i < star->states; i++) keep(is_whole, numbers[i]);              \
        CHECK_OK(object##_forget(handle, star->parents + 1));                                \
        counter_start();                                                                     \
        status = object##_run(handle, 100);                                                  \
        note_call(counter_stop());                                                           \
    }

static const struct star stars[] = {
    {"many states", TABLE, 1, 2, 400, 1, 1},
    {"many states in a parent", TABLE, 1, 500, 30, 1, 0},
    {"many children", TABLE, 0, 0, 2, 400, 1},
    {"thousands of children", TABLE, 0, 0, 2, 3000, 0},
    {"a table with many parents", TABLE, 13, 2, 2, 1, 1},
    {"noisy-OR with many parents", NOISY_MAX, 40, 2, 2, 1, 1},
    {"noisy-OR with hundreds of parents", NOISY_MAX, 500, 2, 2, 1, 0},
    {"noisy-MAX with many states", NOISY_MAX, 1, 100, 300, 1, 0},
    {"a sigmoid with many parents", SIGMOID, 12, 2, 2, 1, 1},
};

/* Whole runs of these would take minutes, so only their first sweeps are measured. */
static const struct star slow_stars[] = {
    {"sampling noisy-OR with hundreds of parents", NOISY_MAX, 500, 2, 2, 1, 0},
    {"sampling noisy-MAX with many states", NOISY_MAX, 3, 4, 500, 1, 0},
    {"sampling a sigmoid with hundreds of parents", SIGMOID, 500, 2, 2, 1, 0},
    {"sampling thousands of children", TABLE, 0, 0, 2, 3000, 0},
};

void test_main(void)
{
    surmise_gibbs_options options = SURMISE_GIBBS_OPTIONS_INIT;
    options.sweeps = 100;
    for (const struct star *star = stars; star < stars + COUNT(stars); star++) {
        build(star);
        RUN_BOTH_WAYS(surmise_polytree, NULL)
        if (star->is_sampled) RUN_BOTH_WAYS(surmise_gibbs, &options)
        end_case(star->name);
    }
    for (const struct star *star = slow_stars; star < slow_stars + COUNT(slow_stars); star++) {
        surmise_gibbs *gibbs;
        build(star);
        CHECK_OK(surmise_gibbs_init(image, image_bytes, &options, memory, sizeof memory, &gibbs));
        CHECK_OK(surmise_gibbs_observe(gibbs, star->parents + 1, 1));
        for (int call = 0; call < 15000; call++) {
            counter_start();
            surmise_status status = surmise_gibbs_run(gibbs, 100);
            note_call(counter_stop());
            CHECK_STATUS(status, SURMISE_PENDING);
        }
        report_calls(star->name);
    }
}
