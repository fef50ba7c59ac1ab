// The classes for hidden Markov models, grammars and text.
#include "common.hpp"
#include "lift.h"
#include "topics.h"

static surmise_word memory[LIFT_MEMORY_WORDS];

// The state never changes, and shows itself four times in five. Two 1s have chance 0.32 + 0.02.
static void follow_a_sequence()
{
    const float start[] = {0.5f, 0.5f}, stays[] = {1, 0, 0, 1}, shows[] = {0.8f, 0.2f, 0.2f, 0.8f};
    const float log_both = -1.0788097f, posterior = 16.0f / 17;
    uint32_t image[SURMISE_HMM_IMAGE_WORDS(2, 2, 0)], belief_q16[2];
    float belief[2];
    REFUSED(hmm_build(2, 2, 0, start, start, shows, image), SURMISE_BAD_ARGUMENT);
    OK(hmm_build(2, 2, 0, start, stays, shows, image));

    Hmm<SURMISE_HMM_MEMORY_WORDS(2)> hmm;
    OK(hmm.init(image));
    OK(hmm.update(0, 0));
    OK(hmm.reset());
    OK(hmm.update(0, 1));
    OK(hmm.advance(0, 1));
    OK(hmm.belief(belief));
    OK(hmm.belief_q16(belief_q16));
    CHECK_NEAR(belief[1], posterior, 1e-5f);
    CHECK_NEAR(belief_q16[1] / 65536.0f, posterior, 1e-4f);
    CHECK_NEAR(*hmm.log_likelihood(), log_both, 1e-5f);
    CHECK_NEAR(static_cast<int32_t>(*hmm.log_likelihood_q16()) / 65536.0f, log_both, 1e-4f);

    HmmTrellis<> trellis(memory, sizeof memory);
    OK(trellis.init(image, 2));
    OK(trellis.push(0, 0));
    OK(trellis.clear());
    OK(trellis.push(0, 1));
    OK(trellis.push(0, 1));
    OK(trellis.smooth());
    OK(trellis.posterior(0, belief));
    CHECK_NEAR(belief[1], posterior, 1e-5f);
    OK(trellis.decode());
    CHECK(*trellis.state(0) == 1);
    CHECK_NEAR(*trellis.log_probability(), -1.1394343f, 1e-5f);

    HmmTrainer<> trainer(memory, sizeof memory);
    OK(trainer.init(image, 2));
    OK(trainer.push(0, 1));
    OK(trainer.push(0, 1));
    OK(trainer.run());
    CHECK_NEAR(*trainer.update(), log_both, 1e-5f);
    OK(trainer.image(image));
    OK(hmm.init(image));
    OK(hmm.update(0, 1));
    CHECK_NEAR(*hmm.log_likelihood(), 0.0f, 1e-4f);
}

// "floor two" has one parse, of chance 0.1 * 0.6 * 0.35.
static void parse()
{
    const uint32_t words[] = {LIFT_WORD_FLOOR, LIFT_WORD_TWO};
    uint32_t rules[8];
    Grammar<> grammar(memory, sizeof memory);
    OK(grammar.init(lift_image, 2));
    OK(grammar.set_sentence(words));
    OK(grammar.inside());
    CHECK_NEAR(*grammar.log_probability(), -3.8632328f, 1e-5f);
    OK(grammar.best());
    CHECK(*grammar.derivation(rules) == 3 && rules[2] == LIFT_RULE_NUMBER_TWO);
}

static void classify()
{
    float probabilities[3];
    Classifier<> classifier(memory, sizeof memory);
    OK(classifier.init(topics_image));
    CHECK(*classifier.classify("garage door", 11) == TOPICS_LABEL_DOORS);
    OK(classifier.probabilities(probabilities));
    CHECK(probabilities[TOPICS_LABEL_DOORS] > 0.5f);

    NaiveBayes<> learner(memory, sizeof memory);
    auto start = [&] { return learner.init(SURMISE_EVENTS_MULTINOMIAL, 2, 8); };
    OK(start());
    OK(learner.learn("too cold", 8, 0));
    OK(learner.learn("too dark", 8, 1));
    power_cycle(learner, start);
    CHECK(*learner.words() == 3 && *learner.classify("dark", 4) == 1);
    OK(learner.probabilities(probabilities));
    CHECK_NEAR(probabilities[1], 2.0f / 3, 1e-5f);
}

void test_main(void)
{
    follow_a_sequence();
    parse();
    classify();
}
