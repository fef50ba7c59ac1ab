/* Every budgeted call on HMMs of many shapes: each slice is short, and slicing changes no bit. */
#include <string.h>

#include "check.h"

enum kind {
    DENSE,  /* Plain floats throughout. */
    WEAR,   /* Rare and missing transitions, and a nearly certain symbol. */
    EXTREME /* Dense, but state 0 is so unlikely that plain floats would lose it. */
};

struct shape {
    uint32_t states, symbols, actions, steps;
    enum kind kind;
};

#ifdef LARGE
#define STATES 260
#define NUMBERS SURMISE_HMM_NUMBERS(STATES, 3, 0)
#define WORDS SURMISE_HMM_TRAINER_WORDS(STATES, 3, 0, 10)
static const struct shape shapes[] = {
    {260, 3, 0, 3, DENSE}, {150, 2, 2, 3, WEAR},   {110, 3, 0, 3, EXTREME}, {3, 900, 0, 270, WEAR},
    {2, 2, 0, 4200, WEAR}, {17, 4, 3, 270, DENSE}, {3, 900, 0, 270, EXTREME},
};
#else
#define STATES 5
#define NUMBERS SURMISE_HMM_NUMBERS(STATES, 3, 2)
#define WORDS SURMISE_HMM_TRAINER_WORDS(2, 2, 0, 270)
static const struct shape shapes[] = {
    {1, 1, 0, 60, DENSE}, {2, 2, 0, 270, DENSE}, {4, 3, 0, 0, DENSE},
    {4, 3, 2, 40, WEAR},  {5, 3, 2, 19, EXTREME},
};
#endif

static float numbers[NUMBERS];
static uint32_t image[13 + NUMBERS], trained[13 + NUMBERS];
static surmise_word memory[WORDS];
static uint32_t seed, hash;

static uint32_t below(uint32_t count)
{
    seed = seed * 1664525u + 1013904223u;
    return (seed >> 8) % count;
}

static void note(const void *bytes, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        hash = (hash ^ ((const uint8_t *)bytes)[index]) * 16777619u;
    }
}

static void fill_row(float *row, uint32_t width, uint32_t own, enum kind kind)
{
    float total = 0;
    for (uint32_t column = 0; column < width; column++) {
        row[column] = (float)(10 + below(20));
        if (kind == WEAR && column != own % width) row[column] *= 1e-8f;
        if (kind == EXTREME && column == 0) row[column] *= 1e-30f;
        total += row[column];
    }
    for (uint32_t column = 0; column < width; column++) row[column] /= total;
}

static void build(const struct shape *shape)
{
    const uint32_t states = shape->states, rows = states * (shape->actions ? shape->actions : 1);
    float *transitions = numbers + states, *emissions = transitions + rows * states;
    fill_row(numbers, states, 0, DENSE);
    for (uint32_t row = 0; row < rows; row++) {
        fill_row(transitions + row * states, states, row, shape->kind);
        if (shape->kind == WEAR && row % states > 0) transitions[row * states] = 0;
    }
    for (uint32_t state = 0; state < states; state++) {
        fill_row(emissions + state * shape->symbols, shape->symbols, 0, shape->kind == WEAR ? WEAR : DENSE);
    }
    CHECK_OK(surmise_hmm_build(states, shape->symbols, shape->actions, numbers, transitions, emissions, image,
                               sizeof image));
}

/* Repeats a call until it is done. A budget of 100 is measured, and 101 turns unlimited midway. */
#define FINISH(name, call)                                           \
    do {                                                             \
        surmise_status status = SURMISE_PENDING;                     \
        for (uint32_t calls = 0; status == SURMISE_PENDING; calls++) { \
            const uint32_t budget = size == 101 && calls == 2 ? SURMISE_UNLIMITED : size; \
            MEASURE(size == 100 ? name : NULL, status = (call));     \
        }                                                            \
        CHECK_OK(status);                                            \
    } while (0)

static uint32_t action_of(const struct shape *shape) { return shape->actions ? below(shape->actions) : 0; }

static void filter(const struct shape *shape, uint32_t size)
{
    surmise_hmm *hmm;
    float belief[STATES], log_likelihood;
    CHECK_OK(surmise_hmm_init(image, sizeof image, NULL, memory, sizeof memory, &hmm));
    for (uint32_t step = 0; step < shape->steps; step++) {
        const uint32_t action = action_of(shape), symbol = below(shape->symbols);
        if (size == 101 && shape->symbols > 1) {
            /* This step is abandoned. */
            CHECK_STATUS(surmise_hmm_advance(hmm, action, !symbol, 1), SURMISE_PENDING);
        }
        FINISH("filter", surmise_hmm_advance(hmm, action, symbol, budget));
    }
    CHECK_OK(surmise_hmm_belief(hmm, belief, STATES));
    CHECK_OK(surmise_hmm_log_likelihood(hmm, &log_likelihood));
    note(belief, shape->states * sizeof(float));
    note(&log_likelihood, sizeof log_likelihood);
}

static void smooth_and_decode(const struct shape *shape, uint32_t size)
{
    surmise_hmm_trellis *trellis;
    float posterior[STATES], logs[2];
    uint32_t state;
    CHECK_OK(surmise_hmm_trellis_init(image, sizeof image, NULL, shape->steps, memory, sizeof memory, &trellis));
    for (uint32_t step = 0; step < shape->steps; step++) {
        const uint32_t action = action_of(shape);
        CHECK_OK(surmise_hmm_trellis_push(trellis, action, below(shape->symbols)));
    }
    /* A question that is left unfinished does not disturb the next. */
    if (size == 101) CHECK(surmise_hmm_trellis_decode(trellis, 90) >= 0);
    FINISH("smooth", surmise_hmm_trellis_smooth(trellis, budget));
    CHECK_OK(surmise_hmm_trellis_log_probability(trellis, &logs[0]));
    for (uint32_t step = 0; step < shape->steps; step++) {
        CHECK_OK(surmise_hmm_trellis_posterior(trellis, step, posterior, STATES));
        note(posterior, shape->states * sizeof(float));
    }
    FINISH("decode", surmise_hmm_trellis_decode(trellis, budget));
    CHECK_OK(surmise_hmm_trellis_log_probability(trellis, &logs[1]));
    for (uint32_t step = 0; step < shape->steps; step++) {
        CHECK_OK(surmise_hmm_trellis_state(trellis, step, &state));
        note(&state, sizeof state);
    }
    note(logs, sizeof logs);
}

static void train(const struct shape *shape, uint32_t size)
{
    const size_t bytes = sizeof(surmise_word) *
                         SURMISE_HMM_TRAINER_WORDS(shape->states, shape->symbols, shape->actions, shape->steps);
    surmise_hmm_trainer *trainer;
    float log_likelihood;
    CHECK(bytes <= sizeof memory);
    CHECK_STATUS(surmise_hmm_trainer_init(image, sizeof image, NULL, shape->steps, memory, bytes - 8, &trainer),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_hmm_trainer_init(image, sizeof image, NULL, shape->steps, memory, bytes, &trainer));
    for (uint32_t step = 0; step < shape->steps; step++) {
        const uint32_t action = action_of(shape);
        CHECK_OK(surmise_hmm_trainer_push(trainer, action, below(shape->symbols)));
    }
    FINISH("train", surmise_hmm_trainer_run(trainer, budget));
    CHECK_OK(surmise_hmm_trainer_update(trainer, &log_likelihood));
    CHECK_OK(surmise_hmm_trainer_image(trainer, trained, sizeof trained));
    note(trained, sizeof(uint32_t) * SURMISE_HMM_IMAGE_WORDS(shape->states, shape->symbols, shape->actions));
    note(&log_likelihood, sizeof log_likelihood);
}

static uint32_t answers(const struct shape *shape, uint32_t size)
{
    seed = hash = 1;
    filter(shape, size);
    smooth_and_decode(shape, size);
    train(shape, size);
    return hash;
}

void test_main(void)
{
    for (const struct shape *shape = shapes; shape < shapes + COUNT(shapes); shape++) {
        build(shape);
        const uint32_t whole = answers(shape, SURMISE_UNLIMITED);
        CHECK(answers(shape, 100) == whole);
#if !defined(LARGE) || !defined(ON_BOARD)
        CHECK(answers(shape, 0) == whole && answers(shape, 101) == whole && answers(shape, 7777) == whole);
#endif
        digest_u32(whole);
    }
}
