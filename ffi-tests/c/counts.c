/* A network with a loop adapts to its cases, keeps them through a power cut, and forgets. */
#include "diamond.h"
#include "ram_store.h"

static surmise_word memory[DIAMOND_COUNTS_WORDS], net_memory[DIAMOND_MEMORY_WORDS];
static uint32_t adapted[DIAMOND_IMAGE_BYTES / 4];

static surmise_counts *start(float retention)
{
    surmise_counts_options options = SURMISE_COUNTS_OPTIONS_INIT;
    surmise_counts *counts;
    options.retention = retention;
    CHECK_STATUS(surmise_counts_init(diamond_image, DIAMOND_IMAGE_BYTES, &options, memory, sizeof memory - 8, &counts),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_counts_init(diamond_image, DIAMOND_IMAGE_BYTES, &options, memory, sizeof memory, &counts));
    return counts;
}

/* P(D = on), by inference on the adapted image. */
static float chance(const surmise_counts *counts)
{
    surmise_bn *net;
    float d[2];
    MEASURE("write image", CHECK_OK(surmise_counts_write_image(counts, adapted, sizeof adapted)));
    CHECK_OK(surmise_bn_init(adapted, sizeof adapted, NULL, net_memory, sizeof net_memory, &net));
    CHECK_OK(surmise_bn_run(net, SURMISE_UNLIMITED));
    CHECK_OK(surmise_bn_marginal(net, DIAMOND_D, d, 2));
    digest_float(d[1]);
    return d[1];
}

static void repeat(surmise_counts *counts, int times, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t states[] = {a, b, c, d};
    while (times-- > 0) {
        MEASURE("learn", CHECK_OK(surmise_counts_learn(counts, states, 4)));
    }
}

void test_main(void)
{
    const uint32_t wrong[] = {0, 0, 0, 2};
    surmise_counts *counts = start(1.0f);
    surmise_store *store = open_store(sizeof memory);
    surmise_status status;
    float table[8];
    CHECK(COUNT(memory) == SURMISE_COUNTS_MEMORY_WORDS(18));
    CHECK_NEAR(chance(counts), 0.5f, 1e-6f);

    /* Rows start at 5 and 5. D's row for B and C both on is then 7/8, and the others stay. */
    repeat(counts, 30, 1, 1, 1, 1);
    repeat(counts, 20, 0, SURMISE_MISSING, SURMISE_MISSING, 0);
    CHECK_STATUS(surmise_counts_learn(counts, wrong, 4), SURMISE_OUT_OF_RANGE);
    CHECK_OK(surmise_counts_freeze(counts, 1));
    repeat(counts, 5, 0, 0, 0, 0);
    const float both_on = (35.0f * 0.875f * 0.875f + 25.0f * 0.25f) / 60.0f, learned = chance(counts);
    CHECK_NEAR(learned, 0.5f + 0.375f * both_on, 1e-6f);

    while ((status = surmise_counts_save(counts, store)) == SURMISE_PENDING) {}
    CHECK_OK(status);
    counts = start(0.9f);
    CHECK_OK(surmise_counts_load(counts, store));
    CHECK(chance(counts) == learned);

    repeat(counts, 300, 1, 1, 1, 0);
    CHECK_OK(surmise_counts_table(counts, DIAMOND_D, table, 8));
    CHECK(table[0] == 0.5f && table[7] > 0.0f && table[7] < 1e-7f);
    CHECK(chance(counts) < 1e-6f);
    report("RAM bytes", sizeof memory);
    report("image bytes", DIAMOND_IMAGE_BYTES);
}
