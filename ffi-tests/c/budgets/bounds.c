/* No call to run the three kinds of bounds takes long, on wide networks and on narrow ones. */
#include "slices.h"

#define MOST_CAUSES 600
#define MOST_EFFECTS 2000
#define MOST_ARCS 12000

static surmise_word draft[SURMISE_LAYERED_BUILDER_WORDS(MOST_CAUSES, MOST_EFFECTS, MOST_ARCS)];
static surmise_word memory[SURMISE_NOISY_OR_MEMORY_WORDS(MOST_CAUSES, MOST_EFFECTS, 600, 12)];
static const void *image;
static size_t image_bytes;

/* The first `on` effects are observed on, and the next `off` off. */
struct shape {
    const char *name;
    uint32_t causes, effects, parents, on, off;
    /* The largest prior, and the largest weight or probability of an arc. */
    float prior, weight;
    /* For noisy-OR: how many findings have room to be exact, and the work limit. */
    uint32_t exact, work;
};

static void build(uint32_t link, const struct shape *shape)
{
    static uint32_t parents[MOST_CAUSES];
    static float weights[MOST_CAUSES];
    surmise_layered_builder *builder;
    uint32_t variable;
    CHECK_OK(surmise_layered_builder_init(link, MOST_CAUSES, MOST_EFFECTS, MOST_ARCS, draft,
                                          sizeof draft, &builder));
    for (uint32_t cause = 0; cause < shape->causes; cause++) {
        float prior = shape->prior * (0.1f + 0.9f * uniform());
        CHECK_OK(surmise_layered_builder_add_cause(builder, prior, &variable));
    }
    for (uint32_t effect = 0; effect < shape->effects; effect++) {
        uint32_t first = (uint32_t)(uniform() * (float)(shape->causes - shape->parents + 1));
        for (uint32_t arc = 0; arc < shape->parents; arc++) {
            parents[arc] = first + arc;
            weights[arc] = shape->weight * (uniform() - (link == SURMISE_LINK_SIGMOID ? 0.5f : 0.0f));
        }
        CHECK_OK(surmise_layered_builder_add_effect(builder, shape->prior / 8.0f, parents, weights,
                                                    shape->parents, &variable));
    }
    CHECK_OK(surmise_layered_builder_finish(builder, &image, &image_bytes));
}

static void keep_bounds(int is_whole, surmise_bounded bounds)
{
    CHECK(bounds.low <= bounds.estimate && bounds.estimate <= bounds.high);
    keep(is_whole, bounds.low);
    keep(is_whole, bounds.estimate);
    keep(is_whole, bounds.high);
}

/* Opens an `object`, runs it on the shape's readings, and keeps ln P(evidence). */
#define RUN(object, options, bytes)                                                     \
    surmise_bounded bounds = SURMISE_BOUNDED_INIT;                                      \
    surmise_status status;                                                              \
    object *handle;                                                                     \
    CHECK_OK(object##_init(image, image_bytes, options, memory, bytes, &handle));       \
    for (uint32_t effect = 0; effect < shape->on + shape->off; effect++) {              \
        CHECK_OK(object##_observe(handle, shape->causes + effect, effect < shape->on)); \
    }                                                                                   \
    if (is_whole) {                                                                     \
        MEASURE(#object " whole", status = object##_run(handle, SURMISE_UNLIMITED));    \
    } else {                                                                            \
        RUN_IN_SLICES(status, object##_run, handle);                                    \
    }                                                                                   \
    CHECK_OK(status);                                                                   \
    CHECK_OK(object##_log_evidence(handle, &bounds));                                   \
    keep_bounds(is_whole, bounds)

static void noisy_or(const struct shape *shape, int is_whole)
{
    surmise_noisy_or_options options = SURMISE_NOISY_OR_OPTIONS_INIT;
    size_t words = SURMISE_NOISY_OR_MEMORY_WORDS(shape->causes, shape->effects, shape->on, shape->exact);
    options.work_limit = shape->work;
    RUN(surmise_noisy_or, &options, words * sizeof(surmise_word));
    for (uint32_t cause = 0; cause < shape->causes; cause++) {
        CHECK_OK(surmise_noisy_or_posterior(handle, cause, &bounds));
        keep_bounds(is_whole, bounds);
    }
}

static void sigmoid(const struct shape *shape, int is_whole)
{
    RUN(surmise_sigmoid, NULL, sizeof memory);
    for (uint32_t cause = 0; cause < shape->causes; cause++) {
        CHECK_OK(surmise_sigmoid_posterior(handle, cause, &bounds));
        keep_bounds(is_whole, bounds);
    }
}

static void deviation(const struct shape *shape, int is_whole)
{
    RUN(surmise_deviation, NULL, sizeof memory);
}

static void check_each(uint32_t link, void (*run)(const struct shape *, int),
                       const struct shape *shape)
{
    for (; shape->name; shape++) {
        build(link, shape);
        run(shape, 0);
        run(shape, 1);
        end_case(shape->name);
    }
}

static const struct shape diagnoses[] = {
    {"noisy-OR, many parents, exact", 600, 8, 500, 4, 4, 0.01f, 0.5f, 4, 20000000},
    {"noisy-OR, many parents, bounded", 200, 8, 150, 6, 2, 0.01f, 0.5f, 2, 8000000},
    {"noisy-OR, least memory", 400, 8, 300, 6, 2, 0.01f, 0.5f, 0, 4000000},
    {"noisy-OR, many findings", 40, 2000, 2, 600, 600, 0.1f, 1.0f, 4, 6000000},
    {"noisy-OR, no parents", 1, 600, 0, 300, 300, 0.1f, 1.0f, 0, 1000000},
    {"noisy-OR, tiny tables", 300, 2, 300, 2, 0, 0.01f, 0.5f, 2, 4000000},
    {"noisy-OR, large tables", 12, 11, 6, 11, 0, 0.1f, 0.9f, 11, 20000000},
    {"noisy-OR, very rare evidence", 8, 10, 4, 10, 0, 1e-20f, 1e-6f, 10, 20000000},
    {0},
};
static const struct shape sigmoids[] = {
    {"sigmoid, many parents", 500, 3, 500, 2, 1, 0.5f, 0.1f, 0, 0},
    {"sigmoid, many findings", 4, 2000, 1, 150, 150, 0.5f, 0.5f, 0, 0},
    {"sigmoid, strong arcs", 8, 8, 4, 4, 4, 0.5f, 30.0f, 0, 0},
    {0},
};
static const struct shape deviations[] = {
    {"deviation, many parents", 500, 2, 500, 1, 0, 0.1f, 0.02f, 0, 0},
    {"deviation, many effects", 4, 2000, 1, 10, 10, 0.5f, 0.5f, 0, 0},
    {"deviation, no effects", 4, 0, 0, 0, 0, 0.5f, 0.5f, 0, 0},
    {0},
};

void test_main(void)
{
    check_each(SURMISE_LINK_NOISY_OR, noisy_or, diagnoses);
    check_each(SURMISE_LINK_SIGMOID, sigmoid, sigmoids);
    check_each(SURMISE_LINK_SIGMOID, deviation, deviations);
    check_each(SURMISE_LINK_NOISY_OR, deviation, deviations);
}
