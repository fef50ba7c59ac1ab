/* Replays log.h through the library or through standalone C, and expects the bits of `infer --device`. */
#include <string.h>

#include "check.h"
#include "log.h"
#include "model.h"

static float readings[MODEL_SENSOR_COUNT], blame[MODEL_SENSOR_COUNT];

#ifdef MODEL_MEMORY_WORDS
static surmise_word memory[MODEL_MEMORY_WORDS];
static surmise_healthy *monitor;
static surmise_healthy_verdict verdict;
#define RESET() CHECK_OK(surmise_healthy_reset(monitor))
#define SKIP(ticks) surmise_healthy_skip(monitor, ticks)
#define TICK() surmise_healthy_tick(monitor, readings, MODEL_SENSOR_COUNT, &verdict)
#define BLAME() surmise_healthy_blame(monitor, blame, MODEL_SENSOR_COUNT)
#else
static model_state memory;
static model_verdict verdict;
#define RESET() memset(&memory, 0, sizeof memory)
#define SKIP(ticks) model_skip(&memory, ticks)
#define TICK() model_tick(&memory, readings, &verdict)
#define BLAME() model_blame(&memory, blame)
#endif

void test_main(void)
{
#ifdef MODEL_MEMORY_WORDS
    MEASURE("init", CHECK_OK(surmise_healthy_init(model_image, MODEL_IMAGE_BYTES, NULL, memory,
                                                  sizeof memory, &monitor)));
    report("image bytes", MODEL_IMAGE_BYTES);
#elif defined(FLASH_BYTES)
    report("flash bytes", FLASH_BYTES);
#endif
    report("RAM bytes", sizeof memory);
    for (size_t row = 0; row < COUNT(steps); row++) {
        int32_t status;
        if (steps[row] == 0) RESET();
        if (steps[row] > 1) CHECK_OK(SKIP(steps[row] - 1));
        memcpy(readings, &reading_bits[row * MODEL_SENSOR_COUNT], sizeof readings);
        MEASURE("tick", status = TICK());
        CHECK_OK(status);
        MEASURE("every sensor's blame", status = BLAME());
        CHECK_OK(status);
        CHECK(memcmp(&verdict.score, &score_bits[row], sizeof verdict.score) == 0);
        /* With no alarm, the command names no sensor. */
        CHECK((verdict.alarm ? verdict.worst : MODEL_SENSOR_COUNT) == culprits[row]);
        digest(blame, sizeof blame);
    }
}
