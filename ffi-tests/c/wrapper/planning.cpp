// The classes that build and solve MDPs, follow POMDPs and tune agents.
#include "common.hpp"
#include "machine.h"
#include "tiger.h"

enum { HOME, SHOP, END, STATES };
enum { STAY, LEAVE, ACTIONS };

static const uint32_t home[] = {HOME}, shop[] = {SHOP}, end[] = {END};
static const float surely[] = {1.0f};
static surmise_word memory[400], extra[32];

// Staying at home pays 1. The shop is a free step away, and pays 6 on the step to `after_shop`.
static WritableImage build(Span<const uint32_t> after_shop)
{
    static MdpBuilder<SURMISE_MDP_BUILDER_WORDS(STATES, 4, 4)> builder;
    OK(builder.init(STATES, ACTIONS, 4, 4, 0.5f));
    REFUSED(builder.add(HOME, STAY, 1.0f, home, {}), SURMISE_BAD_ARGUMENT);
    OK(builder.add(HOME, STAY, 1.0f, home, surely));
    OK(builder.add(HOME, LEAVE, 0.0f, shop, surely));
    OK(builder.add(SHOP, LEAVE, 6.0f, after_shop, surely));
    if (after_shop.data() != end) OK(builder.add(END, LEAVE, 0.0f, home, surely));
    return *builder.finish();
}

static Mdp<SURMISE_MDP_MEMORY_WORDS(STATES)> mdp;

static void solves_to(Status change, float value)
{
    OK(change);
    OK(mdp.run());
    CHECK_NEAR(*mdp.value(HOME), value, 1e-4f);
}

static void solve()
{
    const WritableImage image = build(end);
    const uint32_t idle[] = {STAY, LEAVE, LEAVE};
    const float halves[] = {0.5f, 0.5f, 0, 1, 0, 0}, guesses[] = {9, 9, 0};
    solves_to(mdp.init(image), 3.0f);
    CHECK_NEAR(*mdp.action_value(HOME, STAY), 2.5f, 1e-4f);
    solves_to(mdp.warm_start(guesses), 3.0f);
    solves_to(mdp.use_in_place_sweeps(extra), 3.0f);
    solves_to(mdp.use_policy_iteration(0, extra), 3.0f);
    solves_to(mdp.follow(idle), 2.0f);
    solves_to(mdp.follow_randomised(halves), 8.0f / 3);

    OK(mdp.init_horizon(image, 2));
    solves_to(mdp.keep_schedule(extra), 3.0f);
    CHECK(*mdp.action_at(2, HOME) == LEAVE && mdp.action_at(1, HOME).value_or(LEAVE) == STAY);
    OK(mdp.init_total(image));
    REFUSED(mdp.run(), SURMISE_UNBOUNDED);
    CHECK(mdp.state_at_fault().value_or(END) == HOME);

    OK(mdp.init(image));
    solves_to(mdp.set_reward(image, SHOP, LEAVE, 10.0f), 5.0f);
    solves_to(mdp.replace(image, HOME, LEAVE, 7.0f, end, surely), 7.0f);
    OK(mdp_image_replace(image, HOME, LEAVE, 8.0f, end, surely));
    solves_to(mdp.replan(image), 8.0f);

    OK(mdp.init_average(build(home)));
    OK(mdp.run());
    CHECK_NEAR(*mdp.gain(), 3.0f, 1e-4f);
}

static void learn_from_a_simulator()
{
    auto step = [](uint32_t &state, uint32_t action, Random, Outcome &outcome) {
        outcome.reward = state == SHOP ? 6.0f : action == STAY ? 1.0f : 0.0f;
        state += action == LEAVE;
    };
    const uint32_t masks[] = {SURMISE_ALL_ACTIONS, 1u << LEAVE, 0};
    Simulator<uint32_t> simulator(ACTIONS, 0.5f, step);
    Phased<> agent(memory, sizeof memory);
    OK(agent.init(simulator, STATES, masks));
    OK(agent.warm_start(SHOP, 6.0f));
    OK(agent.run());
    power_cycle(agent, [&] { return agent.init(simulator, STATES, masks); });
    CHECK(agent.act(HOME)->action == LEAVE);
    CHECK_NEAR(*agent.value(HOME, STAY), 2.5f, 1e-4f);
}

static void tune_agents()
{
    QLearning<> q(memory, sizeof memory);
    OK(q.init(STATES, ACTIONS));
    OK(q.set_value(SHOP, STAY, 8.0f, 5));
    OK(q.set_rate(SURMISE_RATE_CONSTANT, 0.25f));
    OK(q.observe(SHOP, STAY, 0.0f, SURMISE_TERMINAL));
    CHECK(*q.value(SHOP, STAY) == 6.0f && *q.visits(SHOP, STAY) == 6);
    REFUSED(q.set_softmax(-1.0f), SURMISE_BAD_ARGUMENT);

    // With one slot, a second successor overflows.
    static const float rewards[STATES * ACTIONS] = {0, 0, 0, 4.0f};
    ModelBased<> model(memory, sizeof memory);
    OK(model.init(STATES, ACTIONS, 1));
    OK(model.observe(HOME, LEAVE, 0.0f, SHOP));
    OK(model.observe(HOME, LEAVE, 0.0f, HOME));
    OK(model.observe(SHOP, LEAVE, 1.0f, SURMISE_TERMINAL));
    CHECK(*model.overflowed() == 1);
    OK(model.set_rewards(rewards));
    OK(model.run());
    CHECK_NEAR(*model.value(SHOP, LEAVE), 4.0f, 1e-4f);

    const surmise_axis axes[] = {{0.0f, 1.0f, 3}};
    const float point[] = {0.5f};
    uint32_t active[4];
    REFUSED(tile_code(axes, {}, 16, active), SURMISE_BAD_ARGUMENT);
    OK(tile_code(axes, point, 16, active));
    const surmise_features state = {sizeof state, 4, active, nullptr};
    surmise_fallback fallback = SURMISE_FALLBACK_INIT;
    fallback.action = STAY;
    Linear<> linear(memory, sizeof memory);
    OK(linear.init(16, ACTIONS, 8));
    OK(linear.warm_start(state, LEAVE, 2.0f));
    CHECK(*linear.value(state, LEAVE) == 2.0f);
    CHECK(linear.act_or_defer(state, SURMISE_ALL_ACTIONS, fallback)->reason == SURMISE_REASON_DEFERRING);
}

static void face_the_tiger()
{
    static Belief<TIGER_MEMORY_WORDS> belief;
    const float nearly_sure[] = {0.99f, 0.01f};
    float now[2];
    OK(belief.init(tiger_image));
    OK(belief.set(nearly_sure));
    CHECK_NEAR(*belief.expected_reward(TIGER_ACTION_OPEN_RIGHT), 8.9f, 1e-5f);
    OK(belief.predict(TIGER_ACTION_OPEN_LEFT));
    OK(belief.probabilities(now));
    CHECK_NEAR(now[0], 0.5f, 1e-6f);

    Lookahead<float[3]> mistyped(memory, sizeof memory);
    REFUSED(mistyped.init(*belief.simulator()), SURMISE_BAD_ARGUMENT);
    Lookahead<float[2]> planner(memory, sizeof memory);
    OK(planner.init(*belief.simulator()));
    OK(planner.start(now));
    OK(planner.run());
    CHECK(*planner.finished_depth() == 2 && planner.decision()->action == TIGER_ACTION_LISTEN);

    Controller<SURMISE_CONTROLLER_MEMORY_WORDS> machine;
    OK(machine.init(machine_image));
    OK(machine.observe(MACHINE_OBSERVATION_LEFT));
    OK(machine.observe(MACHINE_OBSERVATION_LEFT));
    const uint32_t convinced = *machine.node();
    OK(machine.reset());
    CHECK(*machine.action() == MACHINE_ACTION_LISTEN);
    OK(machine.set_node(convinced));
    CHECK(*machine.action() == MACHINE_ACTION_OPEN_RIGHT);
}

static void draw()
{
    Generator<SURMISE_RANDOM_MEMORY_WORDS> ours;
    surmise_random *plain;
    OK(ours.init(7));
    CHECK_OK(surmise_random_init(7, memory, sizeof memory, &plain));
    CHECK(ours.bits() == surmise_random_bits(plain) && ours.uniform() == surmise_random_uniform(plain));
    CHECK(ours.below(1000) == surmise_random_below(plain, 1000));
}

void test_main(void)
{
    solve();
    learn_from_a_simulator();
    tune_agents();
    face_the_tiger();
    draw();
}
