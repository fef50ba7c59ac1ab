/* Classifies UTF-8 with a compiled model, and with one learned here and kept in a snapshot. */
#include <string.h>

#include "check.h"
#include "expected.h"
#include "model.h"

#define LEARNER_WORDS SURMISE_NAIVE_BAYES_MEMORY_WORDS(2, 12)

static surmise_word memory[MODEL_MEMORY_WORDS];
static surmise_word learner_memory[LEARNER_WORDS];
static uint8_t slots[2][8 * LEARNER_WORDS];

static void compiled(void)
{
    surmise_classifier *classifier;
    float found[MODEL_LABEL_COUNT];
    uint32_t label;
    CHECK_STATUS(surmise_classifier_init(model_image, MODEL_IMAGE_BYTES, NULL, memory,
                                         sizeof memory - 1, &classifier), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_classifier_init(model_image, MODEL_IMAGE_BYTES, NULL, memory, sizeof memory,
                                     &classifier));
    CHECK_STATUS(surmise_classifier_probabilities(classifier, found, COUNT(found)), SURMISE_NOT_READY);
    MEASURE("classify", CHECK_OK(surmise_classifier_classify(classifier, TEXT, sizeof TEXT - 1, &label)));
    CHECK_OK(surmise_classifier_probabilities(classifier, found, COUNT(found)));
    CHECK(label == MODEL_LABEL_HEATING);
    for (label = 0; label < MODEL_LABEL_COUNT; label++) {
        CHECK_NEAR(found[label], probabilities[label], 1e-6f);
    }
    digest(found, sizeof found);
}

static surmise_status read_slot(void *user, uint32_t slot, size_t offset, void *bytes, size_t count)
{
    (void)user;
    memcpy(bytes, &slots[slot][offset], count);
    return SURMISE_OK;
}

static surmise_status write_slot(void *user, uint32_t slot, size_t offset, const void *bytes,
                                 size_t count)
{
    (void)user;
    memcpy(&slots[slot][offset], bytes, count);
    return SURMISE_OK;
}

static surmise_store *open_store(void)
{
    static surmise_word store_memory[SURMISE_STORE_MEMORY_WORDS(64)];
    surmise_medium medium = SURMISE_MEDIUM_INIT;
    surmise_store *store;
    medium.slot_bytes = sizeof slots[0];
    medium.read = read_slot;
    medium.write = write_slot;
    CHECK_OK(surmise_store_init(&medium, store_memory, sizeof store_memory, &store));
    return store;
}

static surmise_naive_bayes *start(void)
{
    surmise_naive_bayes *learner;
    CHECK_STATUS(surmise_naive_bayes_init(SURMISE_EVENTS_MULTINOMIAL, 2, 12, learner_memory,
                                          sizeof learner_memory - 1, &learner), SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_naive_bayes_init(SURMISE_EVENTS_MULTINOMIAL, 2, 12, learner_memory,
                                      sizeof learner_memory, &learner));
    return learner;
}

static void learned(void)
{
    surmise_naive_bayes *learner = start();
    surmise_store *store = open_store();
    surmise_status status;
    uint32_t label, words;
    float found[2];
    CHECK_STATUS(surmise_naive_bayes_learn(learner, "lamp", 4, 2), SURMISE_OUT_OF_RANGE);
    CHECK_OK(surmise_naive_bayes_learn(learner, "Lamp on", 7, 0));
    MEASURE("learn", CHECK_OK(surmise_naive_bayes_learn(learner, "heating ON", 10, 1)));
    while ((status = surmise_naive_bayes_save(learner, store)) == SURMISE_PENDING) {}
    CHECK_OK(status);

    learner = start();
    CHECK_STATUS(surmise_naive_bayes_classify(learner, "on", 2, &label), SURMISE_NOT_READY);
    CHECK_OK(surmise_naive_bayes_load(learner, store));
    CHECK_OK(surmise_naive_bayes_words(learner, &words));
    CHECK_OK(surmise_naive_bayes_classify(learner, "HEATING off", 11, &label));
    CHECK_OK(surmise_naive_bayes_probabilities(learner, found, 2));
    CHECK(words == 3 && label == 1);
    CHECK_NEAR(found[1], 2.0f / 3.0f, 1e-6f);
    digest(found, sizeof found);
}

static uint32_t label_of(surmise_naive_bayes *learner, const char *text)
{
    uint32_t label;
    CHECK_OK(surmise_naive_bayes_classify(learner, text, strlen(text), &label));
    return label;
}

/* Chinese has no spaces, and an accent or a Korean syllable has two forms. A tie gives label 0. */
static void other_scripts(void)
{
    static const char door[] = "门 cafe", light[] = "灯太暗 caf\u00E9 \uBD88";
    surmise_naive_bayes *learner = start();
    surmise_store *store = open_store();
    uint32_t words;
    CHECK_OK(surmise_naive_bayes_learn(learner, door, sizeof door - 1, 0));
    MEASURE("learn 7 words in three scripts",
            CHECK_OK(surmise_naive_bayes_learn(learner, light, sizeof light - 1, 1)));
    while (surmise_naive_bayes_save(learner, store) == SURMISE_PENDING) {}
    learner = start();
    CHECK_OK(surmise_naive_bayes_load(learner, store));
    CHECK_OK(surmise_naive_bayes_words(learner, &words));
    CHECK(words == 9 && label_of(learner, "CAFE") == 0 && label_of(learner, "CAFE\u0301") == 1);
    CHECK(label_of(learner, "客厅的灯") == 1 && label_of(learner, "\u1107\u116E\u11AF") == 1);
}

void test_main(void)
{
    compiled();
    learned();
    other_scripts();
    report("RAM bytes", sizeof memory);
    report("image bytes", MODEL_IMAGE_BYTES);
}
