/* Every criterion and method, on a machine that can be worked or repaired.
 *
 * State 0 is sound: working pays 2 and breaks it half the time. State 1 is broken: working pays
 * 0.25, and a repair costs 1. */
#include "check.h"

enum { WORK, REPAIR };

static surmise_word draft[SURMISE_MDP_BUILDER_WORDS(2, 3, 4)];
static surmise_word memory[SURMISE_MDP_MEMORY_WORDS(2)];
static surmise_word extra[SURMISE_MDP_EXTRA_WORDS(2)], schedule[SURMISE_MDP_SCHEDULE_WORDS(2, 3)];
static const uint32_t both[] = {0, 1};
static const float halves[] = {0.5f, 0.5f}, certain = 1.0f;
static const void *image;
static size_t image_bytes;
static surmise_mdp *mdp;

static void build(void)
{
    surmise_mdp_builder *builder;
    CHECK_OK(surmise_mdp_builder_init(2, 2, 3, 4, 0.9f, draft, sizeof draft, &builder));
    CHECK_OK(surmise_mdp_builder_add(builder, 0, WORK, 2.0f, both, halves, 2));
    CHECK_OK(surmise_mdp_builder_add(builder, 1, WORK, 0.25f, &both[1], &certain, 1));
    CHECK_OK(surmise_mdp_builder_add(builder, 1, REPAIR, -1.0f, &both[0], &certain, 1));
    CHECK_OK(surmise_mdp_builder_finish(builder, &image, &image_bytes));
}

/* Returns the number of calls. */
static uint32_t run(surmise_status outcome)
{
    surmise_status status;
    uint32_t calls = 0;
    do {
        MEASURE("run, 10 units", status = surmise_mdp_run(mdp, 10));
        calls++;
    } while (status == SURMISE_PENDING);
    CHECK_STATUS(status, outcome);
    return calls;
}

static void expect(float sound_value, uint32_t broken_action)
{
    float value, bound;
    uint32_t action;
    CHECK_OK(surmise_mdp_value(mdp, 0, &value));
    CHECK_OK(surmise_mdp_error_bound(mdp, &bound));
    CHECK_NEAR(value, sound_value, 1e-5f);
    CHECK(value - bound <= sound_value && sound_value <= value + bound);
    CHECK_OK(surmise_mdp_action(mdp, 1, &action));
    CHECK(action == broken_action);
    digest_float(value);
}

static void discounted(void)
{
    const float best = 1.55f / 0.145f, values[] = {best, 0.9f * best - 1.0f};
    const uint32_t lazy[] = {WORK, WORK}, impossible[] = {REPAIR, WORK};
    static const float coin[] = {1.0f, 0.0f, 0.5f, 0.5f};
    float value;
    for (uint32_t method = 0; method < 3; method++) {
        CHECK_OK(surmise_mdp_init(image, image_bytes, NULL, memory, sizeof memory, &mdp));
        CHECK_STATUS(surmise_mdp_use_in_place_sweeps(mdp, extra, sizeof extra - 8), SURMISE_TOO_LITTLE_MEMORY);
        CHECK_OK(method == 2 ? surmise_mdp_use_in_place_sweeps(mdp, extra, sizeof extra)
                             : surmise_mdp_use_policy_iteration(mdp, 3 * method, extra, sizeof extra));
        run(SURMISE_OK);
        expect(best, REPAIR);
    }
    CHECK_OK(surmise_mdp_action_value(mdp, 1, WORK, &value));
    CHECK_NEAR(value, 0.25f + 0.9f * values[1], 1e-5f);
    CHECK_STATUS(surmise_mdp_action_value(mdp, 0, REPAIR, &value), SURMISE_NO_ACTION);

    surmise_mdp_options options = SURMISE_MDP_OPTIONS_INIT;
    options.tolerance = 1e-3f;
    CHECK_OK(surmise_mdp_init(image, image_bytes, &options, memory, sizeof memory, &mdp));
    CHECK_OK(surmise_mdp_warm_start(mdp, values, 2));
    CHECK(run(SURMISE_OK) == 1);

    CHECK_OK(surmise_mdp_init(image, image_bytes, NULL, memory, sizeof memory, &mdp));
    CHECK_STATUS(surmise_mdp_follow(mdp, impossible, 2), SURMISE_NO_ACTION);
    CHECK_OK(surmise_mdp_follow(mdp, lazy, 2));
    run(SURMISE_OK);
    expect(3.125f / 0.55f, WORK);
    CHECK_OK(surmise_mdp_follow_randomised(mdp, coin, 4));
    run(SURMISE_OK);
    expect(9.3125f, WORK);
}

static void other_criteria(void)
{
    surmise_mdp_options options = SURMISE_MDP_OPTIONS_INIT;
    float gain;
    uint32_t action, state;
    CHECK_OK(surmise_mdp_init_average(image, image_bytes, NULL, memory, sizeof memory, &mdp));
    run(SURMISE_OK);
    CHECK_OK(surmise_mdp_gain(mdp, &gain));
    CHECK_NEAR(gain, 1.0f, 1e-5f);
    CHECK_STATUS(surmise_mdp_state_at_fault(mdp, &state), SURMISE_NOT_FOUND);

    options.discount = 1.0f;
    CHECK_OK(surmise_mdp_init_horizon(image, image_bytes, 3, &options, memory, sizeof memory, &mdp));
    CHECK_OK(surmise_mdp_keep_schedule(mdp, schedule, sizeof schedule));
    run(SURMISE_OK);
    expect(4.0625f, REPAIR);
    CHECK_OK(surmise_mdp_action_at(mdp, 1, 1, &action));
    CHECK(action == WORK);

    CHECK_OK(surmise_mdp_init_total(image, image_bytes, NULL, memory, sizeof memory, &mdp));
    run(SURMISE_UNBOUNDED);
    CHECK_OK(surmise_mdp_state_at_fault(mdp, &state));
    CHECK(state == 1); /* Once broken, it can work for ever. */
}

static void change(uint32_t action, float reward, uint32_t next)
{
    CHECK_OK(surmise_mdp_image_replace((void *)image, image_bytes, 1, action, reward, &next, &certain, 1));
    CHECK_OK(surmise_mdp_replan(mdp, image, image_bytes));
}

static void replanning(void)
{
    surmise_mdp_options options = SURMISE_MDP_OPTIONS_INIT;
    options.tolerance = 1e-3f;
    CHECK_OK(surmise_mdp_init(image, image_bytes, &options, memory, sizeof memory, &mdp));
    uint32_t cold = run(SURMISE_OK);
    change(REPAIR, -1.01f, 0);
    CHECK(run(SURMISE_OK) < cold);
    CHECK_STATUS(surmise_mdp_image_replace((void *)image, image_bytes, 1, WORK, 0.0f, both, halves, 2), SURMISE_FULL);

    CHECK_OK(surmise_mdp_init_total(image, image_bytes, NULL, memory, sizeof memory, &mdp));
    change(WORK, 0.0f, 1);
    change(REPAIR, -5.0f, 0);
    run(SURMISE_OK);
    expect(4.0f, WORK);

    const uint32_t sound = 0;
    CHECK_OK(surmise_mdp_init_average(image, image_bytes, NULL, memory, sizeof memory, &mdp));
    CHECK_OK(surmise_mdp_image_replace((void *)image, image_bytes, 0, WORK, 2.0f, &sound, &certain, 1));
    /* The handle was made for the image as it was. */
    CHECK_STATUS(surmise_mdp_run(mdp, SURMISE_UNLIMITED), SURMISE_OUT_OF_ORDER);
    CHECK_STATUS(surmise_mdp_set_reward(mdp, (void *)image, image_bytes, 0, WORK, 1.0f), SURMISE_OUT_OF_ORDER);
    change(REPAIR, -5.0f, 1);
    run(SURMISE_MULTICHAIN);
    uint32_t state;
    CHECK_OK(surmise_mdp_state_at_fault(mdp, &state));
    CHECK(state == sound);

    /* A huge penalty on an action that is never taken changes nothing. */
    float gain;
    CHECK_OK(surmise_mdp_image_replace((void *)image, image_bytes, 1, WORK, -1e12f, &both[1], &certain, 1));
    change(REPAIR, -5.0f, 0);
    run(SURMISE_OK);
    CHECK_OK(surmise_mdp_gain(mdp, &gain));
    CHECK_NEAR(gain, 2.0f, 1e-5f);
}

void test_main(void)
{
    build();
    discounted();
    other_criteria();
    replanning();
}
