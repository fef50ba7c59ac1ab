/* Opens one stored image and snapshot of every kind, and prints an answer from each.
 * Run it in a release's folder. With an argument, it first learns and writes the snapshots. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "surmise.h"

#define OK(call) check((call), #call)
#define FINISH(call)                                         \
    do {                                                     \
        surmise_status outcome;                              \
        while ((outcome = (call)) == SURMISE_PENDING) {}     \
        OK(outcome);                                         \
    } while (0)
#define ANSWER(call) (OK(call), printf("%s %.6g\n", subject, out[0]))
#define ANSWER_Q16(call, value) (OK(call), printf("%s %.6g\n", subject, (double)(value) / 65536))
#define MEMORY memory, memory_bytes
#define OPEN(kind, name) OPEN_WITH(kind, init, name)
#define OPEN_WITH(kind, init, name) \
    surmise_##kind *kind;           \
    open_image(name);               \
    OK(surmise_##kind##_##init(image, image_bytes, NULL, MEMORY, &kind))

/* Learns and saves if asked to, and otherwise loads. */
#define KEEP(kind, learn) KEEP_AS(kind, #kind, learn)
#define KEEP_AS(kind, name, learn)                            \
    do {                                                      \
        surmise_store *store = open_store(name);              \
        if (is_writing) {                                     \
            learn;                                            \
            FINISH(surmise_##kind##_save(kind, store));       \
        } else {                                              \
            OK(surmise_##kind##_load(kind, store));           \
        }                                                     \
        fclose(slot);                                         \
    } while (0)

static surmise_word memory[1 << 15];
static uint32_t image[1 << 15];
static size_t memory_bytes = sizeof memory, image_bytes;
static const char *subject;
static float out[16];
static uint32_t out_q16[16];
static int is_writing;
static FILE *slot;

static void check(surmise_status status, const char *call)
{
    if (status == SURMISE_OK) return;
    printf("%s failed with %d: %s\n", subject, (int)status, call);
    exit(1);
}

static FILE *open_file(const char *pattern, const char *name, const char *mode)
{
    char path[100];
    snprintf(path, sizeof path, pattern, subject = name);
    FILE *file = fopen(path, mode);
    if (!file) exit(1);
    return file;
}

/* The memory that the image asked for in its own release must still do. */
static void open_image(const char *name)
{
    FILE *file = open_file("images/%s.smi", name, "rb");
    image_bytes = fread(image, 1, sizeof image, file);
    memory_bytes = image[3] * sizeof(surmise_word);
    fclose(file);
}

static surmise_status read_slot(void *user, uint32_t index, size_t offset, void *bytes, size_t count)
{
    (void)user, (void)index;
    memset(bytes, 0, count);
    return fseek(slot, (long)offset, SEEK_SET) == 0 && fread(bytes, 1, count, slot) <= count ? SURMISE_OK : -1;
}

static surmise_status write_slot(void *user, uint32_t index, size_t offset, const void *bytes, size_t count)
{
    (void)user, (void)index;
    return fseek(slot, (long)offset, SEEK_SET) == 0 && fwrite(bytes, 1, count, slot) == count ? SURMISE_OK : -1;
}

static surmise_store *open_store(const char *name)
{
    static surmise_word store_memory[SURMISE_STORE_MEMORY_WORDS(64)];
    surmise_medium medium = SURMISE_MEDIUM_INIT;
    surmise_store *store;
    slot = open_file("snapshots/%s.bin", name, is_writing ? "w+b" : "rb");
    medium.slot_bytes = 1 << 16;
    medium.read = read_slot;
    medium.write = write_slot;
    OK(surmise_store_init(&medium, store_memory, sizeof store_memory, &store));
    return store;
}

static void networks(void)
{
    static const char *const plans[] = {"junction", "sensors", "incremental", "cutset"};
    for (int i = 0; i < 4; i++) {
        OPEN(bn, plans[i]);
        OK(surmise_bn_focus(bn, NULL, 0));
        OK(surmise_bn_observe(bn, 5, 1));
        OK(surmise_bn_observe(bn, 6, 0));
        FINISH(surmise_bn_run(bn, 100));
        ANSWER(surmise_bn_marginal(bn, 0, out, 16));
    }
    OPEN(polytree, "polytree");
    OK(surmise_polytree_observe(polytree, 2, 1));
    FINISH(surmise_polytree_run(polytree, 100));
    ANSWER(surmise_polytree_marginal(polytree, 0, out, 16));

    surmise_bounded bounded = SURMISE_BOUNDED_INIT;
    OPEN(noisy_or, "layered");
    OK(surmise_noisy_or_observe(noisy_or, 0, 1));
    FINISH(surmise_noisy_or_run(noisy_or, 1000));
    OK(surmise_noisy_or_log_evidence(noisy_or, &bounded));
    printf("%s %.6g\n", subject, bounded.estimate);

    OPEN(sigmoid, "sigmoid");
    OK(surmise_sigmoid_observe(sigmoid, 2, 1));
    FINISH(surmise_sigmoid_run(sigmoid, 1000));
    OK(surmise_sigmoid_log_evidence(sigmoid, &bounded));
    /* A later release may estimate it otherwise, but must bound the sum over the four worlds. */
    printf("%s %d\n", subject, bounded.low <= -0.693602f && -0.693602f <= bounded.high && bounded.high < -0.6f);

    OPEN(filter, "dynamic");
    KEEP(filter, OK(surmise_filter_observe(filter, 2, 1)); FINISH(surmise_filter_advance(filter, 100)));
    ANSWER(surmise_filter_joint(filter, out, 16));

    static const uint32_t world[] = {1, 0, 1, 1, 0};
    surmise_counts *counts;
    open_image("adaptive");
    OK(surmise_counts_init(image, image_bytes, NULL, memory, sizeof memory, &counts));
    KEEP(counts, OK(surmise_counts_learn(counts, world, 5)));
    ANSWER(surmise_counts_table(counts, 0, out, 16));
}

static void networks_in_integers(void)
{
    OPEN_WITH(bn, init_integer, "integer-plan");
    OK(surmise_bn_observe(bn, 5, 1));
    OK(surmise_bn_observe(bn, 6, 0));
    FINISH(surmise_bn_run(bn, 100));
    ANSWER_Q16(surmise_bn_marginal_q16(bn, 0, out_q16, 16), out_q16[0]);

    OPEN_WITH(polytree, init_integer, "integer-polytree");
    OK(surmise_polytree_observe(polytree, 2, 1));
    FINISH(surmise_polytree_run(polytree, 100));
    ANSWER_Q16(surmise_polytree_marginal_q16(polytree, 0, out_q16, 16), out_q16[0]);
}

static void readings(void)
{
    OPEN(polytree, "cut-polytree");
    OK(surmise_polytree_observe_value(polytree, 1, 20));
    FINISH(surmise_polytree_run(polytree, 100));
    ANSWER(surmise_polytree_marginal(polytree, 0, out, 16));

    /* Speed and torque give the power, and a speed of 9000 is far. */
    for (int i = 0; i < 2; i++) {
        surmise_bn *bn;
        uint32_t is_far;
        open_image(i ? "derived-integer-plan" : "derived-plan");
        OK((i ? surmise_bn_init_integer : surmise_bn_init)(image, image_bytes, NULL, MEMORY, &bn));
        OK(surmise_bn_observe_value(bn, 1, 1800));
        OK(surmise_bn_observe_value(bn, 2, 50));
        FINISH(surmise_bn_run(bn, 100));
        ANSWER(surmise_bn_marginal(bn, 0, out, 16));
        OK(surmise_reading_is_far(image, image_bytes, 1, 9000, &is_far));
        printf("%s %u\n", subject, (unsigned)is_far);
    }
}

static void monitors(void)
{
    OPEN(filter, "pruned-dynamic");
    KEEP_AS(filter, "pruned_filter",
            OK(surmise_filter_observe(filter, 2, 1)); FINISH(surmise_filter_advance(filter, 100)));
    OK(surmise_filter_observe(filter, 2, 1));
    FINISH(surmise_filter_advance(filter, 100));
    ANSWER(surmise_filter_marginal(filter, 0, out, 16));

    static const float fan[2][4] = {{1200, 2.9f, 144, 44}, {1210, 3.3f, 146, 44}};
    surmise_healthy_verdict verdict;
    OPEN(healthy, "healthy");
    for (int tick = 0; tick < 2; tick++) {
        OK(surmise_healthy_tick(healthy, fan[tick], 4, &verdict));
        printf("%s %.6g\n", subject, verdict.score);
    }
}

static void diagrams(void)
{
    for (int i = 0; i < 2; i++) {
        OPEN(decider, i ? "diagram-tables" : "diagram-search");
        FINISH(surmise_decider_run(decider, 100));
        ANSWER(surmise_decider_expected_utility(decider, out));
    }
}

static void policies(void)
{
    uint32_t action;
    int64_t value;
    {
        OPEN_WITH(mdp, init_integer, "integer-mdp");
        FINISH(surmise_mdp_run(mdp, 100));
        ANSWER_Q16(surmise_mdp_value_q16(mdp, 0, &value), value);
    }
    {
        OPEN(mdp, "policy-average");
        ANSWER(surmise_mdp_gain(mdp, out));
    }
    {
        OPEN(mdp, "policy-horizon");
        for (uint32_t steps_left = 1; steps_left <= 3; steps_left++) {
            OK(surmise_mdp_action_at(mdp, steps_left, 1, &action));
            printf("%s %u\n", subject, (unsigned)action);
        }
    }
    /* The answer stands for the first states' actions, each drawn with low and with high bits. */
    static const struct { const char *name; uint32_t states; } compact[] = {
        {"policy-bits", 3}, {"policy-tree", 900}, {"policy-lots", 8}};
    for (int i = 0; i < 3; i++) {
        uint32_t hash = 0;
        OPEN(policy, compact[i].name);
        for (uint32_t draw = 0; draw < 2 * compact[i].states; draw++) {
            OK(surmise_policy_draw(policy, draw / 2, draw % 2 ? UINT32_MAX : 0, &action));
            hash = (31 * hash + action) % 997;
        }
        printf("%s %u\n", subject, (unsigned)hash);
    }
}

static void decisions(void)
{
    for (int i = 0; i < 2; i++) {
        OPEN(mdp, i ? "policy" : "mdp");
        FINISH(surmise_mdp_run(mdp, 100));
        ANSWER(surmise_mdp_value(mdp, 0, out));
    }
    OPEN(belief, "pomdp");
    ANSWER(surmise_belief_update(belief, 1, 0, out));

    uint32_t action;
    OPEN(controller, "controller");
    OK(surmise_controller_observe(controller, 0));
    OK(surmise_controller_action(controller, &action));
    printf("%s %u\n", subject, (unsigned)action);
}

static void sequences(void)
{
    static const char text[] = "dim the lights";
    uint32_t label, word;
    OPEN(hmm, "hmm");
    OK(surmise_hmm_update(hmm, 0, 1));
    ANSWER(surmise_hmm_log_likelihood(hmm, out));

    OPEN(classifier, "classifier");
    OK(surmise_classifier_classify(classifier, text, strlen(text), &label));
    ANSWER(surmise_classifier_probabilities(classifier, out, 16));

    surmise_grammar *grammar;
    open_image("grammar");
    OK(surmise_grammar_init(image, image_bytes, NULL, 1, MEMORY, &grammar));
    OK(surmise_names_find(image, image_bytes, SURMISE_NAMES_WORDS, "three", &word));
    OK(surmise_grammar_set_sentence(grammar, &word, 1));
    FINISH(surmise_grammar_inside(grammar, 100));
    ANSWER(surmise_grammar_log_probability(grammar, out));

    surmise_naive_bayes *naive_bayes;
    OK(surmise_naive_bayes_init(SURMISE_EVENTS_MULTINOMIAL, 2, 8, memory, sizeof memory, &naive_bayes));
    KEEP(naive_bayes, OK(surmise_naive_bayes_learn(naive_bayes, text, 7, 0));
         OK(surmise_naive_bayes_learn(naive_bayes, text + 4, 10, 1)));
    OK(surmise_naive_bayes_classify(naive_bayes, text, 3, &label));
    ANSWER(surmise_naive_bayes_probabilities(naive_bayes, out, 16));
}

static surmise_status pay_one(void *user, void *state, uint32_t action, surmise_random *random, surmise_outcome *outcome)
{
    (void)user, (void)state, (void)action, (void)random;
    outcome->reward = 1;
    return SURMISE_OK;
}

#define PRACTISE(kind) PRACTISE_FOR(kind, 0.25f)
#define PRACTISE_FOR(kind, reward) \
    for (uint32_t i = 0; i < 90; i++) OK(surmise_##kind##_observe(kind, i % 3, i % 2, reward, (i + 1) % 3, SURMISE_ALL_ACTIONS))

static void agents(void)
{
    surmise_q *q;
    OK(surmise_q_init(3, 2, NULL, memory, 8 * SURMISE_Q_MEMORY_WORDS(3, 2), &q));
    KEEP(q, PRACTISE(q));
    ANSWER(surmise_q_value(q, 0, 0, out));

    surmise_model *model;
    OK(surmise_model_init(3, 2, 2, NULL, memory, 8 * SURMISE_MODEL_MEMORY_WORDS(3, 2, 2), &model));
    KEEP(model, PRACTISE(model));
    ANSWER(surmise_model_value(model, 0, 0, out));

    OK(surmise_model_init(3, 2, 2, NULL, memory, 8 * SURMISE_MODEL_MEMORY_WORDS(3, 2, 2), &model));
    OK(surmise_model_use_optimism(model, 4, 0));
    KEEP_AS(model, "optimist", PRACTISE(model));
    ANSWER(surmise_model_value(model, 0, 0, out));

    surmise_q_integer *q_integer;
    int64_t value;
    OK(surmise_q_init_integer(3, 2, 0, 65536, NULL, memory, 8 * SURMISE_Q_MEMORY_WORDS(3, 2), &q_integer));
    KEEP(q_integer, PRACTISE_FOR(q_integer, 65536 / 4));
    ANSWER_Q16(surmise_q_integer_value(q_integer, 0, 0, &value), value);

    surmise_e3 *e3;
    surmise_e3_options mixing = SURMISE_E3_OPTIONS_INIT;
    mixing.mixing_time = 4;
    OK(surmise_e3_init(3, 2, 2, &mixing, memory, sizeof memory, &e3));
    KEEP_AS(e3, "e3_mixing", PRACTISE(e3));
    ANSWER(surmise_e3_value(e3, 0, 0, out));

    OK(surmise_e3_init(3, 2, 2, NULL, memory, 8 * SURMISE_E3_MEMORY_WORDS(3, 2, 2), &e3));
    KEEP(e3, PRACTISE(e3));
    ANSWER(surmise_e3_value(e3, 0, 0, out));

    const uint32_t active = 1;
    surmise_features features = SURMISE_FEATURES_INIT;
    surmise_linear *linear;
    features.count = 1;
    features.indices = &active;
    OK(surmise_linear_init(4, 2, 4, NULL, memory, sizeof memory, &linear));
    KEEP(linear, OK(surmise_linear_observe_end(linear, &features, 0, 3.0f)));
    ANSWER(surmise_linear_value(linear, &features, 0, out));

    surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
    surmise_phased *phased;
    simulator.state_bytes = 4;
    simulator.actions = 2;
    simulator.step = pay_one;
    OK(surmise_phased_init(&simulator, 3, NULL, NULL, memory, sizeof memory, &phased));
    KEEP(phased, FINISH(surmise_phased_run(phased, 1000)));
    ANSWER(surmise_phased_value(phased, 0, 0, out));
}

int main(int argc, char **argv)
{
    (void)argv;
    is_writing = argc > 1;
    networks();
    networks_in_integers();
    readings();
    monitors();
    diagrams();
    policies();
    decisions();
    sequences();
    agents();
    return 0;
}
