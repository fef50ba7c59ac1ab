/* Goes on from a snapshot that Rust saved on the host, through a power cut, and must end with
 * the snapshot of an agent that never stopped. */
#include "slots.h"
#include "world.h"

#include "expected.h"

static surmise_word memory[SURMISE_Q_MEMORY_WORDS(STATES, ACTIONS)];

static surmise_q *boot(surmise_store **store)
{
    surmise_q *agent;
    *store = open_store(sizeof memory);
    CHECK_OK(surmise_q_init(STATES, ACTIONS, NULL, memory, sizeof memory, &agent));
    MEASURE("load", CHECK_OK(surmise_q_load(agent, *store)));
    return agent;
}

static void learn(surmise_q *agent, uint32_t from, uint32_t to)
{
    for (uint32_t step = from; step < to; step++) {
        surmise_decision decision = SURMISE_DECISION_INIT;
        CHECK_OK(surmise_q_act(agent, step % STATES, SURMISE_ALL_ACTIONS, &decision));
        CHECK_OK(surmise_q_observe(agent, step % STATES, decision.action, (float)(step % 7),
                                   (step + decision.action) % STATES, SURMISE_ALL_ACTIONS));
    }
}

static surmise_status save(const surmise_q *agent, surmise_store *store)
{
    surmise_status status;
    do {
        MEASURE("save 64 bytes", status = surmise_q_save(agent, store));
    } while (status == SURMISE_PENDING);
    return status;
}

void test_main(void)
{
    surmise_store *store;
    memcpy(slots[0], after_300, sizeof after_300);
    surmise_q *agent = boot(&store);
    learn(agent, 300, 600);
    CHECK_OK(save(agent, store));
    learn(agent, 600, 700);
    CHECK_STATUS(surmise_q_save(agent, store), SURMISE_PENDING);
    learn(agent, 700, 701);
    CHECK_STATUS(surmise_q_save(agent, store), SURMISE_PENDING);
    power = 333;
    CHECK_STATUS(save(agent, store), SURMISE_CALLBACK_FAILED);

    agent = boot(&store);
    learn(agent, 600, 900);
    CHECK_OK(save(agent, store));
    CHECK(memcmp(slots[0], after_900, sizeof after_900) == 0);
    report("RAM bytes", sizeof store_memory);
    report("snapshot bytes", sizeof after_900);
}
