/* A fused multiply-add would round otherwise than the library does. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#endif

/* By its bits, which -ffast-math cannot assume away. */
static int is_nan(float value)
{
    union {
        float value;
        uint32_t bits;
    } raw;
    raw.value = value;
    return (raw.bits & 0x7fffffffu) > 0x7f800000u;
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

/* A term's next level, given a standardised reading. `across` is 0 for the term within a tick. */
static float judge(const model_sensor *own, const model_sensor *const parents[2],
                   const struct term *term, unsigned across, float value)
{
    unsigned read = (unsigned)(parents[0]->age == 1) + 2u * (unsigned)(parents[1]->age == 1);
    const float *regression = regressions[READ16(term->first) + read];
    float expected = READ_FLOAT(regression[1]), error, level;
    if (across) expected += READ_FLOAT(regression[2]) * own->value;
    expected += READ_FLOAT(regression[3]) * parents[0]->value;
    expected += READ_FLOAT(regression[4]) * parents[1]->value;
    error = (value - expected) / READ_FLOAT(regression[0]);
    if (across) error *= own->trust;
    level = KEPT * own->levels[across] + error * error;
    return level < HIGHEST_SCORE ? level : HIGHEST_SCORE;
}

/* Takes a reading into a sensor's levels, and shares those out as blame. Its parents have had their turn. */
static void take(model_state *state, unsigned index, float reading)
{
    const struct sensor *sensor = &sensors[index];
    model_sensor *own = &state->sensors[index];
    float value = (reading - READ_FLOAT(sensor->mean)) * READ_FLOAT(sensor->factor);
    int is_read = !is_nan(reading);
    unsigned across;
    if (is_read && (value > READ_FLOAT(sensor->reach) || -value > READ_FLOAT(sensor->reach))) {
        /* A reading that is far out predicts nothing, so no other sensor takes its blame. */
        own->far_ticks = FAR_TICKS;
        is_read = 0;
    }
    if (!is_read) go_unread(own, sensor, 1);
    own->blame = 0.0f;
    for (across = 0; across < 2; across++) {
        const struct term *term = &sensor->terms[across];
        model_sensor *first = &state->sensors[READ16(term->parents[0])];
        model_sensor *second = &state->sensors[READ16(term->parents[1])];
        if (is_read) {
            const model_sensor *const parents[2] = {first, second};
            own->levels[across] = judge(own, parents, term, across, value);
        }
        own->blame += READ_FLOAT(term->shares[0]) * own->levels[across];
        first->blame += READ_FLOAT(term->shares[1]) * own->levels[across];
        second->blame += READ_FLOAT(term->shares[2]) * own->levels[across];
    }
    if (is_read) {
        own->value = value;
        own->age = 1;
        own->trust = 1.0f;
    }
}

int32_t model_tick(model_state *state, const float *readings, model_verdict *verdict)
{
    float score = 0.0f, most = 0.0f;
    unsigned index, worst = 0;
    if (state == NULL || readings == NULL || verdict == NULL) return MODEL_NULL_POINTER;
    for (index = 0; index < MODEL_SENSOR_COUNT; index++) take(state, index, readings[index]);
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
