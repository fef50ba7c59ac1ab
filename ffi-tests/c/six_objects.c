/* Links what a controller would call of six objects, to measure their code together. Each
 * has its own test; here every call is refused, for want of a handle. */
#include "check.h"

#define REFUSED(call) CHECK((call) < 0)

void test_main(void)
{
    REFUSED(surmise_polytree_init(NULL, 0, NULL, NULL, 0, NULL));
    REFUSED(surmise_polytree_observe(NULL, 0, 0));
    REFUSED(surmise_polytree_run(NULL, 0));
    REFUSED(surmise_polytree_marginal(NULL, 0, NULL, 0));

    REFUSED(surmise_noisy_or_init_small(NULL, 0, NULL, NULL, 0, NULL));
    REFUSED(surmise_noisy_or_observe(NULL, 0, 0));
    REFUSED(surmise_noisy_or_run(NULL, 0));
    REFUSED(surmise_noisy_or_posterior(NULL, 0, NULL));

    REFUSED(surmise_mdp_init(NULL, 0, NULL, NULL, 0, NULL));
    REFUSED(surmise_mdp_run(NULL, 0));
    REFUSED(surmise_mdp_action(NULL, 0, NULL));

    REFUSED(surmise_q_init(0, 0, NULL, NULL, 0, NULL));
    REFUSED(surmise_q_act(NULL, 0, 0, NULL));
    REFUSED(surmise_q_observe(NULL, 0, 0, 0, 0, 0));

    REFUSED(surmise_e3_init(0, 0, 0, NULL, NULL, 0, NULL));
    REFUSED(surmise_e3_act(NULL, 0, 0, NULL));
    REFUSED(surmise_e3_observe(NULL, 0, 0, 0, 0, 0));

    REFUSED(surmise_lookahead_init(NULL, NULL, NULL, 0, NULL));
    REFUSED(surmise_lookahead_start(NULL, NULL, 0, 0));
    REFUSED(surmise_lookahead_run(NULL, 0));
    REFUSED(surmise_lookahead_decision(NULL, NULL));
}
