/* A grammar with hundreds of symbols, and of rules to a word, to a left child and to a unary chain:
 * each slice is short, and slicing changes no bit. */
#include "check.h"
#include "model.h"

static surmise_word memory[SURMISE_GRAMMAR_MEMORY_WORDS(MODEL_CHART_SYMBOLS, 4)];

static float parse(surmise_status (*run)(surmise_grammar *, uint32_t), uint32_t budget)
{
    const uint32_t words[] = {MODEL_WORD_A, MODEL_WORD_B, MODEL_WORD_A, MODEL_WORD_A};
    surmise_grammar *grammar;
    surmise_status status;
    float log_probability;
    CHECK_OK(surmise_grammar_init(model_image, MODEL_IMAGE_BYTES, NULL, 4, memory, sizeof memory, &grammar));
    CHECK_OK(surmise_grammar_set_sentence(grammar, words, 4));
    do {
        MEASURE(budget == 100 ? "parse" : NULL, status = run(grammar, budget));
    } while (status == SURMISE_PENDING);
    CHECK_OK(surmise_grammar_log_probability(grammar, &log_probability));
    digest_float(log_probability);
    return log_probability;
}

void test_main(void)
{
    const float inside = parse(surmise_grammar_inside, SURMISE_UNLIMITED);
    const float best = parse(surmise_grammar_best, SURMISE_UNLIMITED);
    CHECK(-100 < best && best < inside);
    CHECK(parse(surmise_grammar_inside, 100) == inside && parse(surmise_grammar_inside, 0) == inside);
    CHECK(parse(surmise_grammar_best, 100) == best && parse(surmise_grammar_best, 0) == best);
}
