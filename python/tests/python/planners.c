/* The shop of same_bits.py, whose decisions must have the bits that they have in Python. */
#include <string.h>

#include "check.h"
#include "expected.h"

enum { ORDERS = 3, FULL = 30, NODES = 16 };

static size_t checked;

static void expect(float answer)
{
    CHECK(checked < COUNT(answers) && memcmp(&answer, &answers[checked++], sizeof answer) == 0);
}

static uint32_t allowed(uint32_t stock)
{
    return stock < FULL ? 7u : 1u;
}

static surmise_status step(void *user, void *state, uint32_t order, surmise_random *random,
                           surmise_outcome *outcome)
{
    uint32_t *stock = state, held = *stock + 4 * order, demand = surmise_random_below(random, 7);
    uint32_t sold = demand < held ? demand : held;
    (void)user;
    *stock = held - sold;
    outcome->reward = (float)sold - (float)*stock / 8 - (float)order / 2;
    outcome->terminal = surmise_random_uniform(random) < 1.0f / 32;
    outcome->allowed = allowed(*stock);
    return SURMISE_OK;
}

static surmise_status rollout_action(void *user, const void *state, uint32_t mask,
                                     surmise_random *random, uint32_t *action)
{
    (void)user, (void)mask;
    *action = *(const uint32_t *)state < FULL ? surmise_random_bits(random) % 2 : 0;
    return SURMISE_OK;
}

static surmise_status leaf_value(void *user, const void *state, surmise_random *random, float *value)
{
    (void)user, (void)random;
    *value = (float)*(const uint32_t *)state / 4;
    return SURMISE_OK;
}

void test_main(void)
{
    static surmise_word sparse_memory[SURMISE_LOOKAHEAD_MEMORY_WORDS(sizeof(uint32_t), ORDERS, 2)];
    static surmise_word uct_memory[SURMISE_UCT_MEMORY_WORDS(sizeof(uint32_t), ORDERS, 8, NODES)];
    static const uint32_t stocks[] = {0, 9, 33};
    surmise_simulator shop = SURMISE_SIMULATOR_INIT;
    surmise_lookahead_options sparse_options = SURMISE_LOOKAHEAD_OPTIONS_INIT;
    surmise_uct_options uct_options = SURMISE_UCT_OPTIONS_INIT;
    surmise_decision decision = SURMISE_DECISION_INIT;
    surmise_lookahead *sparse;
    surmise_uct *uct;
    float value;
    shop.state_bytes = sizeof(uint32_t);
    shop.actions = ORDERS;
    shop.step = step;
    shop.rollout_action = rollout_action;
    shop.leaf_value = leaf_value;
    sparse_options.rollout_steps = 2;
    uct_options.nodes = NODES;
    uct_options.seed = 5;
    CHECK_OK(surmise_lookahead_init(&shop, &sparse_options, sparse_memory, sizeof sparse_memory, &sparse));
    CHECK_OK(surmise_uct_init(&shop, &uct_options, uct_memory, sizeof uct_memory, &uct));

    for (const uint32_t *stock = stocks; stock < stocks + COUNT(stocks); stock++) {
        CHECK_OK(surmise_lookahead_start(sparse, stock, allowed(*stock), 0));
        CHECK_OK(surmise_lookahead_run(sparse, SURMISE_UNLIMITED));
        CHECK_OK(surmise_lookahead_decision(sparse, &decision));
        expect((float)decision.action);
        expect((float)decision.visits);
        for (uint32_t order = 0; order < ORDERS; order++) {
            if (surmise_lookahead_value(sparse, order, &value) == SURMISE_OK) expect(value);
        }

        CHECK_OK(surmise_uct_start(uct, stock, allowed(*stock)));
        CHECK_OK(surmise_uct_run(uct, SURMISE_UNLIMITED));
        CHECK_OK(surmise_uct_decision(uct, &decision));
        expect((float)decision.action);
        expect((float)decision.visits);
        for (uint32_t order = 0; order < ORDERS; order++) {
            if (surmise_uct_value(uct, order, &value) == SURMISE_OK) expect(value);
        }
    }
    CHECK(checked == COUNT(answers));
}
