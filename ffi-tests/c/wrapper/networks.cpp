// The classes that build, question and adapt networks. Each expected value is worked out from the tables.
#include "common.hpp"
#include "faults.h"
#include "oven.h"

static surmise_word memory[400];

static void read_an_image()
{
    const Image image(oven_image);
    CHECK(*image.memory_bytes() == OVEN_MEMORY_WORDS * sizeof(surmise_word));
    CHECK(*image.interface_id() == OVEN_INTERFACE_ID && *image.count(SURMISE_NAMES_VARIABLES) == 3);
    CHECK(*image.state(OVEN_HEAT, fixed_point(200, 1)) == OVEN_HEAT_WARM);
    CHECK(strcmp(image.unit(OVEN_HEAT).value_or("?"), "") == 0);
    ImageCheck<SURMISE_IMAGE_CHECK_MEMORY_WORDS> check;
    OK(check.init(image));
    CHECK(check.run(4).pending());
    OK(check.run());

    const uint32_t counts[] = {1, 2};
    const float points[] = {0.0f, 10.0f, 20.0f}, values[] = {1.0f, 15.0f};
    Grid<SURMISE_GRID_MEMORY_WORDS> grid;
    OK(grid.init(counts, points));
    CHECK(*grid.states() == 6 && *grid.state(values) == 4);
}

static void ask()
{
    static Network<OVEN_MEMORY_WORDS> oven;
    OK(oven.init(oven_image));
    CHECK(*oven.variable_count() == 3 && *oven.state_count(OVEN_HEAT) == 3);
    Sensors<> sensors(memory, sizeof memory);
    OK(sensors.init(oven, OVEN_DOOR));
    OK(sensors.run());
    CHECK(*sensors.best() == OVEN_HEAT);
    CHECK_NEAR(*sensors.value(OVEN_HEAT), 0.2409f, 1e-4f);

    // The lamp is on with chance 0.275, of which 0.14 is for an open, cold oven.
    OK(oven.observe(OVEN_LAMP, OVEN_LAMP_ON));
    Mpe<> mpe(memory, sizeof memory);
    OK(mpe.init(oven));
    OK(mpe.run());
    CHECK(*mpe.state(OVEN_DOOR) == OVEN_DOOR_OPEN);
    CHECK_NEAR(*mpe.log_probability(), -1.966113f, 1e-5f);

    const uint32_t pair[] = {OVEN_DOOR, OVEN_HEAT};
    float table[6];
    Joint<> joint(memory, sizeof memory);
    OK(joint.init(oven, pair));
    OK(joint.run());
    REFUSED(joint.table({table, 5}), SURMISE_TOO_LITTLE_MEMORY);
    OK(joint.table(table));
    CHECK_NEAR(table[3], 0.14f / 0.275f, 1e-5f);

    const float likelihood[] = {0.1f, 0.3f};
    OK(oven.forget_all());
    OK(oven.enable_likelihoods(memory));
    OK(oven.observe_likelihood(OVEN_DOOR, likelihood));
    OK(oven.focus({pair, 1}));
    OK(oven.run());
    OK(oven.marginal(OVEN_DOOR, table));
    CHECK_NEAR(table[OVEN_DOOR_OPEN], 0.5f, 1e-5f);
    REFUSED(oven.marginal(OVEN_HEAT, table), SURMISE_OUTSIDE_PLAN);
}

// Two causes of a fault, whose chance is 1 - 0.95 * 0.95, and which alone makes the loudest noise.
static void build_sample_and_adapt()
{
    const float leak[] = {0.9f, 0.1f}, wear[] = {0.8f, 0.2f}, links[] = {0.5f, 0.25f};
    const float rows[] = {1, 0, 0, 0.2f, 0.3f, 0.5f, 0.5f, 0.5f, 0}, weights[] = {0.0f, 1.0986123f, 0.0f};
    const float leak_given_fault = 0.1f * (1 - 0.5f * 0.95f) / 0.0975f;
    static NetworkBuilder<SURMISE_NETWORK_BUILDER_WORDS(5, 4, 26)> builder;
    OK(builder.init(5, 4, 26));
    const uint32_t causes[] = {*builder.add(2, {}, leak), *builder.add(2, {}, wear)};
    REFUSED(builder.add_noisy_or(causes, weights, 0.0f), SURMISE_BAD_ARGUMENT);
    const uint32_t fault[] = {*builder.add_noisy_or(causes, links, 0.0f)};
    const uint32_t noise = *builder.add_noisy_max(3, fault, rows), light = *builder.add_sigmoid(fault, weights);
    const Image image = *builder.finish();

    float estimates[2], errors[2];
    Gibbs<> gibbs(memory, sizeof memory);
    OK(gibbs.init(image));
    OK(gibbs.observe(noise, 2));
    OK(gibbs.run());
    OK(gibbs.marginal(causes[0], estimates));
    OK(gibbs.standard_errors(causes[0], errors));
    CHECK(errors[1] > 0.0f && errors[1] < 0.02f && gibbs.check()->r_hat >= 1.0f);
    CHECK_NEAR(estimates[1], leak_given_fault, 4 * errors[1]);

    uint32_t path[5];
    Separation<> graph(memory, sizeof memory);
    OK(graph.init(image));
    CHECK(*graph.test(noise, light, fault) == 1 && *graph.test(noise, light) == 0);
    CHECK(*graph.path(path) == 3 && path[0] == noise && path[1] == fault[0]);

    // The prior is worth ten cases, of which one leaked.
    static uint32_t adapted[SURMISE_NETWORK_BUILDER_WORDS(5, 4, 26) * 2];
    const uint32_t leaking[] = {1, 0, 1, 2, 1};
    Counts<> counts(memory, sizeof memory);
    OK(counts.init(image));
    OK(counts.learn(leaking));
    power_cycle(counts, [&] { return counts.init(image); });
    OK(counts.table(causes[0], estimates));
    CHECK_NEAR(estimates[1], 2.0f / 11, 1e-6f);
    OK(counts.write_image(adapted));
    Polytree<> tree(memory, sizeof memory);
    OK(tree.init(adapted));
    OK(tree.run());
    OK(tree.marginal(causes[0], estimates));
    CHECK_NEAR(estimates[1], 2.0f / 11, 1e-6f);
}

// Each fault starts with chance 0.01, and then appears with chance 0.0001 a tick.
static void forecast()
{
    static Filter<FAULTS_MEMORY_WORDS> filter;
    float leak[2], joint[FAULTS_BELIEF_SIZE];
    uint32_t leak_q16[2];
    OK(filter.init(faults_image));
    OK(filter.observe(FAULTS_LEAK, FAULTS_LEAK_NO));
    OK(filter.advance());
    CHECK_NEAR(*filter.log_evidence(), -0.0100503f, 1e-5f);
    power_cycle(filter, [] { return filter.reset(); });
    OK(filter.joint(joint));
    CHECK_NEAR(joint[0], 0.99f, 1e-6f);
    OK(filter.predict(10));
    OK(filter.forecast(FAULTS_LEAK, leak));
    OK(filter.forecast_q16(FAULTS_LEAK, leak_q16));
    CHECK_NEAR(leak[FAULTS_LEAK_YES], 0.00099955f, 1e-7f);
    CHECK(leak_q16[FAULTS_LEAK_YES] == 65 || leak_q16[FAULTS_LEAK_YES] == 66);
}

enum { EFFECT = 2 };

// Causes of priors 1/2 and 1/4, with weights 1/4 and 1/2 on one effect.
static Image two_layers(uint32_t link)
{
    static LayeredBuilder<SURMISE_LAYERED_BUILDER_WORDS(2, 1, 2)> builder;
    const float weights[] = {0.25f, 0.5f};
    OK(builder.init(link, 2, 1, 2));
    const uint32_t parents[] = {*builder.add_cause(0.5f), *builder.add_cause(0.25f)};
    REFUSED(builder.add_effect(0.0f, parents, {weights, 1}), SURMISE_BAD_ARGUMENT);
    CHECK(*builder.add_effect(0.0f, parents, weights) == EFFECT);
    return *builder.finish();
}

static bool holds(Result<Bounded> bounds, float truth, float widest)
{
    return bounds && bounds->low <= truth && truth <= bounds->high && bounds->high - bounds->low <= widest;
}

template <class Net> static Result<Bounded> log_evidence(Net &net, uint32_t state)
{
    OK(net.observe(EFFECT, state));
    OK(net.abandon());
    OK(net.run());
    return net.log_evidence();
}

static void bound()
{
    uint32_t ranked[3];
    NoisyOr<> noisy(memory, sizeof memory);
    OK(noisy.init(two_layers(SURMISE_LINK_NOISY_OR)));
    const Bounded off = *log_evidence(noisy, 0), on = *log_evidence(noisy, 1);
    CHECK(holds(bounded_posterior(&on, &off), 15.0f / 64, 1e-3f));
    CHECK(*noisy.rank(ranked) == 2 && ranked[1] == 1);

    // With s the sigmoid, P(effect) = (3 s(0) + 3 s(0.25) + s(0.5) + s(0.75)) / 8.
    const Image image = two_layers(SURMISE_LINK_SIGMOID);
    Sigmoid<> sigmoid(memory, sizeof memory);
    OK(sigmoid.init(image));
    CHECK(holds(log_evidence(sigmoid, 1), -0.577997f, 0.01f));
    CHECK(holds(sigmoid.posterior(0), 0.527099f, 0.01f));

    const auto quarter = [](float, float &probability) { probability = 0.25f; };
    Deviation<> deviation(memory, sizeof memory);
    OK(deviation.init_with_transfer(image, quarter));
    CHECK(holds(log_evidence(deviation, 1), -1.386294f, 0.5f));
    REFUSED(deviation.init_with_transfer(image, quarter, OVEN_INTERFACE_ID), SURMISE_WRONG_MODEL);
}

void test_main(void)
{
    read_an_image();
    ask();
    build_sample_and_adapt();
    forecast();
    bound();
}
