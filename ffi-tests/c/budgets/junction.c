/* No call to run a plan, or a further question, takes long in any form of number. Variable 0 has
 * two states, and the variables from FIRST_SENSOR on are the sensors. INIT opens the image. */
#include "slices.h"
#include "model.h"

#define WIDEST 600

static surmise_word memory[MODEL_MEMORY_WORDS], soft[MODEL_LIKELIHOOD_WORDS + 1];
static surmise_word further[4 * MODEL_MEMORY_WORDS + MODEL_LIKELIHOOD_WORDS + 100000];
static float row[2 * WIDEST];
static surmise_bn *net;
static uint32_t variables;
static int is_whole;

#define RUN(run, handle)                                 \
    do {                                                 \
        surmise_status status;                           \
        if (is_whole) {                                  \
            status = run(handle, SURMISE_UNLIMITED);     \
        } else {                                         \
            RUN_IN_SLICES(status, run, handle);          \
        }                                                \
        CHECK_OK(status);                                \
    } while (0)

static uint32_t states(uint32_t variable)
{
    uint32_t count;
    CHECK_OK(surmise_bn_state_count(net, variable, &count));
    return count;
}

static void keep_row(uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) keep(is_whole, row[i]);
}

static void answer(uint32_t variable)
{
    RUN(surmise_bn_run, net);
    CHECK_OK(surmise_bn_log_evidence(net, row));
    keep_row(1);
    CHECK_OK(surmise_bn_marginal(net, variable, row, WIDEST));
    keep_row(states(variable));
}

static void observe_sensors(uint32_t state)
{
    for (uint32_t sensor = FIRST_SENSOR; sensor < variables; sensor++) {
        CHECK_OK(surmise_bn_observe(net, sensor, state));
    }
}

/* With hundreds of sensors, this takes the scaled form. */
static void hard_readings(void)
{
    observe_sensors(1);
    answer(1);
}

static void focus(void)
{
    for (uint32_t asked = 0; asked < FIRST_SENSOR; asked += FIRST_SENSOR / 2 + 1) {
        CHECK_OK(surmise_bn_focus(net, &asked, 1));
        observe_sensors(0);
        answer(asked);
        CHECK_OK(surmise_bn_observe(net, FIRST_SENSOR, 1));
        CHECK_OK(surmise_bn_observe(net, variables - 1, 1));
        answer(asked);
    }
    CHECK_OK(surmise_bn_focus(net, NULL, 0));
    answer(1);
    CHECK_OK(surmise_bn_observe(net, variables - 1, 0));
    answer(1);
}

static void questions(void)
{
    const uint32_t pair[] = {0, 1};
    surmise_mpe *mpe;
    surmise_joint *joint;
    surmise_sensors *sensors;
    CHECK_OK(surmise_mpe_init(net, further, sizeof further, &mpe));
    RUN(surmise_mpe_run, mpe);
    CHECK_OK(surmise_mpe_log_probability(mpe, row));
    keep_row(1);
    CHECK_OK(surmise_joint_init(net, pair, 2, further, sizeof further, &joint));
    RUN(surmise_joint_run, joint);
    CHECK_OK(surmise_joint_table(joint, row, COUNT(row)));
    keep_row(2 * states(1));
    CHECK_OK(surmise_sensors_init(net, 0, further, sizeof further, &sensors));
    RUN(surmise_sensors_run, sensors);
    for (uint32_t sensor = 1; sensor < variables; sensor++) {
        if (surmise_sensors_value(sensors, sensor, row) == SURMISE_OK) keep_row(1);
    }
}

/* Weights this far apart need the wide form. */
static void soft_readings(void)
{
    CHECK_OK(surmise_bn_enable_likelihoods(net, soft, sizeof soft));
    for (uint32_t variable = 2; variable < variables; variable++) {
        for (uint32_t state = 0; state < WIDEST; state++) row[state] = state % 2 ? 1e-30f : 1e10f;
        CHECK_OK(surmise_bn_observe_likelihood(net, variable, row, states(variable)));
    }
    answer(1);
}

static void wide_questions(void)
{
    soft_readings();
    questions();
}

static void check(const char *name, void (*ask)(void))
{
    for (is_whole = 0; is_whole < 2; is_whole++) {
        CHECK_OK(INIT(model_image, MODEL_IMAGE_BYTES, NULL, memory, sizeof memory, &net));
        CHECK_OK(surmise_bn_variable_count(net, &variables));
        ask();
    }
    end_case(name);
}

void test_main(void)
{
    check("hard readings", hard_readings);
    check("focus", focus);
    if (IS_GENERAL) {
        check("questions", questions);
        check("soft readings and questions", wide_questions);
    }
}
