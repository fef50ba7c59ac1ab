/* Parses "please go to floor two" with the lift's grammar. */
#include "check.h"
#include "model.h"

static surmise_word memory[MODEL_MEMORY_WORDS];

void test_main(void)
{
    const uint32_t expected[] = {MODEL_RULE_REQUEST_PLEASE_COMMAND, MODEL_RULE_COMMAND_GO_TO_PLACE,
                                 MODEL_RULE_PLACE_FLOOR_NUMBER, MODEL_RULE_NUMBER_TWO};
    uint32_t words[] = {MODEL_WORD_PLEASE, MODEL_WORD_GO, MODEL_WORD_TO, MODEL_WORD_FLOOR, 0};
    uint32_t rules[4];
    surmise_grammar *grammar;
    surmise_status status;
    float inside, best;
    size_t count;
    CHECK(MODEL_MEMORY_WORDS == SURMISE_GRAMMAR_MEMORY_WORDS(MODEL_CHART_SYMBOLS, MODEL_MOST_WORDS));
    CHECK_STATUS(surmise_grammar_init(model_image, MODEL_IMAGE_BYTES, NULL, MODEL_MOST_WORDS + 1,
                                      memory, sizeof memory, &grammar), SURMISE_TOO_LITTLE_MEMORY);
    MEASURE("init", CHECK_OK(surmise_grammar_init(model_image, MODEL_IMAGE_BYTES, NULL,
                                                  MODEL_MOST_WORDS, memory, sizeof memory, &grammar)));
    CHECK_OK(surmise_names_find(model_image, MODEL_IMAGE_BYTES, SURMISE_NAMES_WORDS, "two", &words[4]));
    CHECK_OK(surmise_grammar_set_sentence(grammar, words, 5));
    CHECK_STATUS(surmise_grammar_log_probability(grammar, &inside), SURMISE_NOT_READY);
    MEASURE("inside", CHECK_OK(surmise_grammar_inside(grammar, SURMISE_UNLIMITED)));
    CHECK_OK(surmise_grammar_log_probability(grammar, &inside));
    CHECK_NEAR(inside, -3.8632328f, 1e-6f); /* ln(0.2 * 0.5 * 0.6 * 0.35) */
    do {
        MEASURE("best(500)", status = surmise_grammar_best(grammar, 500));
    } while (status == SURMISE_PENDING);
    CHECK_OK(surmise_grammar_log_probability(grammar, &best));
    CHECK(best == inside);
    digest_float(best);
    CHECK_STATUS(surmise_grammar_derivation(grammar, rules, 3, &count), SURMISE_TOO_LITTLE_MEMORY);
    MEASURE("derivation", CHECK_OK(surmise_grammar_derivation(grammar, rules, 4, &count)));
    for (size_t index = 0; index < COUNT(expected); index++) {
        CHECK(count == 4 && rules[index] == expected[index]);
    }

    CHECK_OK(surmise_grammar_set_sentence(grammar, words, 4));
    CHECK_OK(surmise_grammar_best(grammar, SURMISE_UNLIMITED));
    CHECK_STATUS(surmise_grammar_derivation(grammar, rules, 4, &count), SURMISE_NOT_FOUND);
    report("RAM bytes", sizeof memory);
    report("image bytes", MODEL_IMAGE_BYTES);
}
