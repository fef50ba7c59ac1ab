// What the classes of surmise.hpp have in common: owned and borrowed memory, results, and callbacks.
#include <string.h>

#include "battery.h"
#include "burglar.h"
#include "common.hpp"
#include "fan.h"
#include "leak.h"
#include "seal.h"
#include "switch.h"
#include "tree.h"
#include "wear.h"

// Pearl's alarm: a burglary, given that both neighbours call.
template <class Net> static void infer(Net &net, Image image)
{
    float burglary[2];
    CHECK_STATUS(net.run().code(), SURMISE_NULL_POINTER);
    OK(net.init(image));
    const char *const callers[] = {"JohnCalls", "MaryCalls"};
    for (const char *caller : callers) {
        uint32_t variable = *image.find(SURMISE_NAMES_VARIABLES, caller);
        OK(net.observe(variable, *image.find(SURMISE_NAMES_STATES_OF(variable), "yes")));
    }
    while (net.run(4).pending()) {}
    OK(net.marginal(BURGLAR_BURGLARY, burglary));
    CHECK_NEAR(burglary[BURGLAR_BURGLARY_YES], 0.2841718f, 1e-5f);
    digest_float(*net.log_evidence());
    CHECK(strcmp(image.name(SURMISE_NAMES_VARIABLES, 99).value_or("none"), "none") == 0);
}

// Every network engine takes readings alike. With none, a variable keeps its prior.
template <class Net, class Run> static void forget(Net &net, Image image, float prior, Run run)
{
    float first[2];
    OK(net.init(image));
    CHECK_STATUS(net.observe_value(0, 1.0f).code(), SURMISE_UNSUPPORTED);
    const float values[1] = {1.0f};
    uint32_t states[1];
    CHECK_STATUS(image.states(values, states).code(), SURMISE_UNSUPPORTED);
    CHECK(image.is_far(0, 1.0f).value_or(2) == 2);
    OK(net.observe(0, 1));
    OK(net.forget_all());
    OK(run(net));
    OK(net.marginal(0, first));
    CHECK_NEAR(first[0], prior, 1e-5f);
}

// A fault of prior 0.1 always shows, and its sign also appears alone one time in nine.
static void diagnose()
{
    static NoisyOr<LEAK_MEMORY_WORDS> network;
    for (int is_small = 0; is_small < 2; is_small++) {
        OK(is_small ? network.init_small(leak_image) : network.init(leak_image));
        OK(network.observe(LEAK_SIGN, LEAK_SIGN_YES));
        OK(network.run());
        Result<surmise_bounded> fault = network.posterior(LEAK_FAULT);
        CHECK(fault && fault->low > 0.499f && fault->high < 0.501f);
    }
}

// Testing a seal is worth its price.
static void decide()
{
    Decider<SEAL_MEMORY_WORDS> seal;
    float utilities[SEAL_TEST_COUNT];
    OK(seal.init(seal_image));
    OK(seal.run());
    CHECK(seal.choose()->action == SEAL_TEST_PRESS);
    OK(seal.utilities(utilities));
    CHECK_NEAR(utilities[SEAL_TEST_SKIP], -100.0f, 1e-5f);
    OK(seal.await_reading(SEAL_SEAL));
    OK(seal.run());
    CHECK_NEAR(*seal.expected_utility(), -12.0f, 1e-5f);
}

// A switch is on or off with equal chance, and looking gets it right four times in five.
static void track()
{
    static Belief<SWITCH_MEMORY_WORDS> belief;
    OK(belief.init(switch_image));
    CHECK_NEAR(*belief.update(0, 1), 0.5f, 1e-6f);
    CHECK_NEAR(*belief.probability(1), 0.8f, 1e-6f);
    CHECK(belief.act()->action == 1);
    OK(belief.reset());
    CHECK(*belief.probability(1) == 0.5f);
}

static Mdp<BATTERY_MEMORY_WORDS> battery;
static surmise_word shared[SURMISE_E3_MEMORY_WORDS(4, 3, 2)];

// An agent starts from the solved model, saves, and a second one loads.
template <class Agent, class... Sizes> static void learn(Agent &agent, Sizes... sizes)
{
    static uint8_t slots[2][sizeof shared];
    int writes = 0;
    auto read = [](uint32_t slot, size_t offset, void *bytes, size_t count) {
        memcpy(bytes, &slots[slot][offset], count);
    };
    auto write = [&writes](uint32_t slot, size_t offset, const void *bytes, size_t count) {
        memcpy(&slots[slot][offset], bytes, count);
        return ++writes == 2 ? SURMISE_FULL : SURMISE_OK;
    };
    Store<SURMISE_STORE_MEMORY_WORDS(64)> store;
    OK(store.init(sizeof slots[0], read, write));
    OK(agent.init(sizes...));
    OK(agent.warm_start(battery, 10));
    OK(agent.observe(BATTERY_STATE_LOW, BATTERY_ACTION_CHARGE, 0.0f, BATTERY_STATE_FULL, 3));
    CHECK(agent.save(store).pending() && agent.save(store).code() == SURMISE_CALLBACK_FAILED);
    while (agent.save(store).pending()) {}

    OK(agent.init(sizes...));
    OK(agent.load(store));
    OK(agent.freeze());
    Result<Decision> decision = agent.act(BATTERY_STATE_LOW);
    CHECK(decision && decision->action == *battery.action(BATTERY_STATE_LOW));
    CHECK(*agent.visits(BATTERY_STATE_LOW, BATTERY_ACTION_CHARGE) == 11);
    CHECK_NEAR(*agent.value(BATTERY_STATE_LOW, decision->action), *battery.value(BATTERY_STATE_LOW), 1e-4f);
    CHECK_STATUS(agent.act(4).code(), SURMISE_OUT_OF_RANGE);
}

static void agents()
{
    surmise_model_options model_options = SURMISE_MODEL_OPTIONS_INIT;
    surmise_e3_options e3_options = SURMISE_E3_OPTIONS_INIT;
    model_options.lowest_reward = e3_options.lowest_reward = -10.0f;
    model_options.highest_reward = e3_options.highest_reward = 4.0f;
    OK(battery.init(battery_image));
    OK(battery.run());
    static QLearning<SURMISE_Q_MEMORY_WORDS(4, 3)> q;
    ModelBased<> model(shared, sizeof shared);
    E3<> e3(shared, sizeof shared);
    learn(q, 4u, 3u);
    learn(model, 4u, 3u, 2u, &model_options);
    learn(e3, 4u, 3u, 2u, &e3_options);

    const uint32_t active[] = {1};
    const surmise_features state = {sizeof state, 1, active, nullptr};
    Linear<> linear(shared, sizeof shared);
    OK(linear.init(2, 2, 4));
    OK(linear.observe_end(state, 1, 5.0f));
    OK(linear.freeze());
    CHECK(linear.act(state)->action == 1 && linear.act(state)->value == 1.0f);
}

// Action 1 earns a hidden price, and action 0 earns 1.
static void planners()
{
    struct Stall {
        float price;
    };
    uint32_t calls = 0;
    auto step = [&calls](Stall &stall, uint32_t action, Random, Outcome &outcome) {
        calls++;
        outcome.reward = action == 1 ? stall.price : 1.0f;
    };
    const auto guess = [](Stall &stall, Random random) { stall.price = 2.0f + random.uniform(); };
    auto rule = [](const Stall &, uint32_t, Random, uint32_t &action) { action = 0; };
    auto leaf = [](const Stall &, Random, float &value) { value = 8.0f; };
    Simulator<Stall> simulator(2, 0.5f, step);
    simulator.set_sample_hidden(guess);
    simulator.set_rollout_action(rule);
    simulator.set_leaf_value(leaf);

    surmise_lookahead_options options = SURMISE_LOOKAHEAD_OPTIONS_INIT;
    options.depth = options.rollout_steps = 1;
    static Lookahead<Stall, SURMISE_LOOKAHEAD_MEMORY_WORDS(sizeof(Stall), 2, 1)> planner;
    OK(planner.init(simulator, &options));
    OK(planner.set_width(0, 10));
    OK(planner.start({0.0f}, 3, 0));
    OK(planner.run());
    CHECK(calls == 40 && planner.decision()->action == 1 && *planner.value(0) == 3.5f);
    digest_float(*planner.value(1));

    surmise_uct_options uct_options = SURMISE_UCT_OPTIONS_INIT;
    uct_options.depth = 2;
    uct_options.nodes = 8;
    uct_options.simulations = 50;
    static Uct<Stall, SURMISE_UCT_MEMORY_WORDS(sizeof(Stall), 2, 2, 8)> uct;
    OK(uct.init(simulator, &uct_options));
    OK(uct.start({0.0f}));
    OK(uct.run());
    CHECK(uct.decision()->action == 1);
}

static void watch()
{
    static Healthy<FAN_MEMORY_WORDS> fan;
    const float healthy[] = {1200.0f, 2.9f, 144.0f, 44.0f}, stalled[] = {1200.0f, 90.0f, 144.0f, 44.0f};
    float blame[FAN_SENSOR_COUNT];
    OK(fan.init(fan_image));
    auto verdict = fan.tick(stalled);
    CHECK(verdict && verdict->alarm && verdict->worst == FAN_SENSOR_CURRENT);
    OK(fan.blame(blame));
    CHECK(blame[FAN_SENSOR_CURRENT] > 1.0f);
    OK(fan.skip(5));
    CHECK(fan.tick(healthy)->alarm);
    OK(fan.reset());
    verdict = fan.tick(healthy);
    CHECK(verdict && !verdict->alarm);
}

void test_main(void)
{
    static Network<BURGLAR_MEMORY_WORDS> network;
    static surmise_word borrowed[TREE_MEMORY_WORDS];
    Polytree<> tree(borrowed, sizeof borrowed);
    infer(network, burglar_image);
    infer(tree, tree_image);
    static Gibbs<SURMISE_GIBBS_MEMORY_WORDS(5, 4, 10, 2)> sampler;
    static Filter<WEAR_MEMORY_WORDS> filter;
    auto run = [](auto &net) { return net.run(); };
    forget(network, burglar_image, 0.999f, run);
    forget(tree, tree_image, 0.999f, run);
    forget(sampler, tree_image, 0.999f, run);
    forget(filter, wear_image, 0.5f, [](auto &net) { return net.advance(); });
    diagnose();
    decide();
    track();
    watch();
    agents();
    planners();
}
