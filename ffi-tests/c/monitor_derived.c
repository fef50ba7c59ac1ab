/* Derived and far readings against the host's answers, bit for bit. It is a junction tree, or with
 * -DFILTER or -DPOLYTREE one of those; -DINTEGER uses no float helper. */
#include <string.h>

#include "check.h"
#include "expected.h"
#include "mill.h"

#ifdef FILTER
#define NET(name) surmise_filter##name
#define RUN surmise_filter_advance
#define INIT surmise_filter_init
#else
#ifdef POLYTREE
#define NET(name) surmise_polytree##name
#else
#define NET(name) surmise_bn##name
#endif
#define RUN NET(_run)
#ifdef INTEGER
#define INIT NET(_init_integer)
#else
#define INIT NET(_init)
#endif
#endif

#define NO_VALUE 0x7fc00000u

static NET() *net;
static const uint32_t sensors[4] = {MILL_SPEED, MILL_TORQUE, MILL_AIR, MILL_SPINDLE};

static float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The bits of P(strain is high), and of ln P(evidence). */
typedef struct {
    uint32_t high, log;
} answer;

static answer last_answer(void)
{
    answer found;
#ifdef INTEGER
    uint32_t strain[2];
    int32_t log;
    CHECK_OK(NET(_marginal_q16)(net, MILL_STRAIN, strain, 2));
    CHECK_OK(NET(_log_evidence_q16)(net, &log));
#else
    float strain[2], log;
    CHECK_OK(NET(_marginal)(net, MILL_STRAIN, strain, 2));
    CHECK_OK(NET(_log_evidence)(net, &log));
#endif
    memcpy(&found.high, &strain[1], 4);
    memcpy(&found.log, &log, 4);
    return found;
}

static answer run(void)
{
    surmise_status status;
    while ((status = RUN(net, 40)) == SURMISE_PENDING) {}
    CHECK_OK(status);
    return last_answer();
}

static int same(answer a, answer b)
{
    return a.high == b.high && a.log == b.log;
}

static void give(uint32_t variable, int32_t value)
{
    CHECK_OK(NET(_observe_value)(net, variable, surmise_fixed(value, 0)));
}

static void start_afresh(void)
{
#ifdef FILTER
    CHECK_OK(surmise_filter_reset(net));
#else
    CHECK_OK(NET(_forget_all)(net));
#endif
}

/* The answer with these states of speed, torque and power. */
static answer by_states(uint32_t speed, uint32_t torque, uint32_t power)
{
    start_afresh();
    if (speed != SURMISE_NO_READING) CHECK_OK(NET(_observe)(net, MILL_SPEED, speed));
    CHECK_OK(NET(_observe)(net, MILL_TORQUE, torque));
    if (power != SURMISE_NO_READING) CHECK_OK(NET(_observe)(net, MILL_POWER, power));
    return run();
}

static void give_far_speed(void)
{
    start_afresh();
    give(MILL_SPEED, 9000);
    give(MILL_TORQUE, 50);
}

static void check_rows(void)
{
    for (size_t row = 0; row < COUNT(highs); row++) {
        float values[7] = {0};
        uint32_t found[7], is_far[7], is_speed_far;
        for (size_t turn = 0; turn < 4; turn++) {
            const size_t sensor = (row % 2 ? row + turn : row - turn) % 4;
            const uint32_t bits = value_bits[4 * row + sensor];
            values[sensors[sensor]] = from_bits(bits);
#ifdef FILTER
            /* The last tick's value must not be used. */
            if (bits == NO_VALUE) continue;
#endif
            MEASURE("observe value", CHECK_OK(NET(_observe_value)(net, sensors[sensor], from_bits(bits))));
        }
        CHECK(same(run(), (answer){highs[row], logs[row]}));
        CHECK_OK(surmise_reading_states(mill_image, MILL_IMAGE_BYTES, values, found, is_far, 7));
        CHECK(memcmp(found, &states[7 * row], sizeof found) == 0);
        CHECK(memcmp(is_far, &fars[7 * row], sizeof is_far) == 0);
        CHECK_OK(surmise_reading_is_far(mill_image, MILL_IMAGE_BYTES, MILL_SPEED, values[MILL_SPEED], &is_speed_far));
        CHECK(is_speed_far == is_far[MILL_SPEED]);
        CHECK_STATUS(surmise_reading_states(mill_image, MILL_IMAGE_BYTES, values, found, NULL, 6), SURMISE_BAD_ARGUMENT);
    }
}

void test_main(void)
{
    static surmise_word memory[MILL_MEMORY_WORDS];
    uint32_t state;
    memset(memory, 0x42, sizeof memory);
    CHECK_OK(INIT(mill_image, MILL_IMAGE_BYTES, NULL, memory, sizeof memory, &net));
    report("RAM bytes", sizeof memory);
    check_rows();

    const answer whole = by_states(MILL_SPEED_FAST, MILL_TORQUE_HEAVY, MILL_POWER_HIGH);
    const answer no_power = by_states(MILL_SPEED_FAST, MILL_TORQUE_HEAVY, SURMISE_NO_READING);
    const answer no_speed = by_states(SURMISE_NO_READING, MILL_TORQUE_HEAVY, SURMISE_NO_READING);
    give_far_speed();
    const answer distant = run();
    CHECK(distant.high == whole.high && distant.log != whole.log && whole.high != no_power.high);

    /* A state, or no reading, replaces a raw value, with what was derived from it and its being far. */
    give_far_speed();
    CHECK_OK(NET(_observe)(net, MILL_SPEED, MILL_SPEED_FAST));
    CHECK(same(run(), no_power));
    give_far_speed();
    CHECK_OK(NET(_forget)(net, MILL_SPEED));
    give(MILL_TORQUE, 60);
    CHECK(same(run(), no_speed));
    give_far_speed();
    CHECK_STATUS(NET(_observe)(net, MILL_SPEED, 2), SURMISE_OUT_OF_RANGE);

    /* A run keeps the far readings that it began with, even if no state changes. */
    CHECK(RUN(net, 1) == SURMISE_PENDING);
    give(MILL_SPEED, 2000);
    give(MILL_TORQUE, 50);
    CHECK(same(run(), distant));
#ifndef FILTER
    CHECK(same(run(), whole));
    give(MILL_SPEED, 9000);
    CHECK(same(run(), distant));

    static surmise_word more[MILL_LIKELIHOOD_WORDS];
    const float fast[] = {surmise_fixed(0, 0), surmise_fixed(1, 0)};
    CHECK_OK(NET(_enable_likelihoods)(net, more, sizeof more));
    CHECK_OK(NET(_observe_likelihood)(net, MILL_SPEED, fast, 2));
    CHECK(run().high - no_power.high + 2 <= 4);
#endif
#ifdef POLYTREE
    /* Memory that suffices for states alone is refused with the first raw value. */
    CHECK_OK(INIT(mill_image, MILL_IMAGE_BYTES, NULL, memory, sizeof memory - sizeof *memory, &net));
    CHECK_STATUS(NET(_observe_value)(net, MILL_SPEED, surmise_fixed(1, 0)), SURMISE_TOO_LITTLE_MEMORY);
    CHECK(same(by_states(MILL_SPEED_FAST, MILL_TORQUE_HEAVY, MILL_POWER_HIGH), whole));
#endif
    CHECK_STATUS(surmise_reading_state(mill_image, MILL_IMAGE_BYTES, MILL_SPEED, surmise_fixed(1, 0), &state), SURMISE_UNSUPPORTED);
}
