/* A fused multiply-add would round otherwise than the library does. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#endif

#ifdef __GNUC__
#define INLINE inline __attribute__((always_inline))
#else
#define INLINE inline
#endif

#define INFINITE_BITS 0x7f800000u

/* Sizes are in the order of these bits, with NaN above infinity, whatever -ffast-math assumes. */
static INLINE uint32_t size_bits(float value)
{
    union {
        float value;
        uint32_t bits;
    } raw;
    raw.value = value;
    return raw.bits & 0x7fffffffu;
}

/* A sensor's levels stand while it has no reading, until it has been silent for too long. */
static void go_unread(model_sensor *own, const struct sensor *sensor, uint32_t ticks)
{
    if (own->age != 0 && ticks <= READ32(sensor->patience) - own->age) {
        own->age += ticks;
        /* The steps that were missed add up to no more than this, however they are correlated. */
        own->trust = 1.0f / (1.0f + READ_FLOAT(sensor->widening) * (float)(own->age - 1));
    } else {
        own->age = 0;
        own->trust = own->levels[0] = own->levels[1] = 0.0f;
    }
}

/* The regression for the parents that have a reading. */
static INLINE const float *regression_of(const model_state *state, const struct term *term)
{
    unsigned first = state->sensors[READ16(term->parents[0])].age == 1;
    unsigned second = state->sensors[READ16(term->parents[1])].age == 1;
    return regressions[READ16(term->first) + first + 2u * second];
}

/* A reading's error in one term, where `expected` lacks only the parents' part. */
static INLINE float error_of(const model_state *state, const struct term *term,
                             const float *regression, float expected, float value)
{
    expected += READ_FLOAT(regression[3]) * state->sensors[READ16(term->parents[0])].value;
    expected += READ_FLOAT(regression[4]) * state->sensors[READ16(term->parents[1])].value;
    return (value - expected) / READ_FLOAT(regression[0]);
}

static INLINE float smoothed(float level, float error)
{
    level = KEPT * level + error * error;
    return level < HIGHEST_SCORE ? level : HIGHEST_SCORE;
}

/* Adds to the blame of a term's parents, and returns the sensor's own share. */
static INLINE float share_out(model_state *state, const struct term *term, float level)
{
    state->sensors[READ16(term->parents[0])].blame += READ_FLOAT(term->shares[1]) * level;
    state->sensors[READ16(term->parents[1])].blame += READ_FLOAT(term->shares[2]) * level;
    return READ_FLOAT(term->shares[0]) * level;
}

/* Takes a reading into a sensor's levels, and shares those out as blame. Its parents have had their turn. */
static INLINE void take(model_state *state, model_sensor *own, const struct sensor *sensor, float reading)
{
    const struct term *within = &sensor->terms[0], *across = &sensor->terms[1];
    float value = (reading - READ_FLOAT(sensor->mean)) * READ_FLOAT(sensor->factor), blame;
    if (size_bits(value) <= size_bits(READ_FLOAT(sensor->reach))) {
        const float *regression = regression_of(state, within);
        float expected = READ_FLOAT(regression[1]);
        own->levels[0] = smoothed(own->levels[0], error_of(state, within, regression, expected, value));
        regression = regression_of(state, across);
        expected = READ_FLOAT(regression[1]) + READ_FLOAT(regression[2]) * own->value;
        own->levels[1] = smoothed(own->levels[1], error_of(state, across, regression, expected, value) * own->trust);
        own->value = value;
        own->age = 1;
        own->trust = 1.0f;
    } else {
        /* A reading that is far out predicts nothing, so no other sensor takes its blame. */
        if (size_bits(reading) <= INFINITE_BITS) own->far_ticks = FAR_TICKS;
        go_unread(own, sensor, 1);
    }
    blame = share_out(state, within, own->levels[0]);
    own->blame = blame + share_out(state, across, own->levels[1]);
}

int32_t model_tick(model_state *state, const float *readings, model_verdict *verdict)
{
    float score = 0.0f, most = 0.0f;
    unsigned index, worst = 0;
    if (state == NULL || readings == NULL || verdict == NULL) return MODEL_NULL_POINTER;
    for (index = 0; index < MODEL_SENSOR_COUNT; index++) {
        take(state, &state->sensors[index], &sensors[index], readings[index]);
    }
    for (index = 0; index < MODEL_SENSOR_COUNT; index++) {
        model_sensor *own = &state->sensors[index];
        if (own->far_ticks != 0) {
            score = HIGHEST_SCORE;
            own->blame = FAR_BLAME * (float)own->far_ticks--;
        } else if (own->age == 0) {
            own->blame = 0.0f;
        }
        if (own->levels[0] > score) score = own->levels[0];
        if (own->levels[1] > score) score = own->levels[1];
        if (own->blame > most) {
            most = own->blame;
            worst = index;
        }
    }
    verdict->score = score;
    verdict->alarm = score > 1.0f;
    verdict->worst = worst;
    return 0;
}

int32_t model_blame(const model_state *state, float *blame)
{
    unsigned index;
    if (state == NULL || blame == NULL) return MODEL_NULL_POINTER;
    for (index = 0; index < MODEL_SENSOR_COUNT; index++) blame[index] = state->sensors[index].blame;
    return 0;
}

int32_t model_skip(model_state *state, uint32_t ticks)
{
    unsigned index;
    if (state == NULL) return MODEL_NULL_POINTER;
    for (index = 0; index < MODEL_SENSOR_COUNT; index++) {
        model_sensor *own = &state->sensors[index];
        own->far_ticks = own->far_ticks > ticks ? own->far_ticks - ticks : 0;
        go_unread(own, &sensors[index], ticks);
    }
    return 0;
}
