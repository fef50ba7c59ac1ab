/* Both neighbours have called about the alarm. Was there a burglary? */
#include <stdio.h>

#include "burglar.h" /* from `surmise compile burglar.bif -o burglar --method polytree` */
#include "surmise.h"

int main(void)
{
    static surmise_word memory[BURGLAR_MEMORY_WORDS];
    surmise_polytree *net;
    float burglary[BURGLAR_BURGLARY_COUNT];
    if (surmise_polytree_init(burglar_image, BURGLAR_IMAGE_BYTES, NULL, memory, sizeof memory, &net)) return 1;
    if (surmise_polytree_observe(net, BURGLAR_JOHNCALLS, BURGLAR_JOHNCALLS_YES)) return 1;
    if (surmise_polytree_observe(net, BURGLAR_MARYCALLS, BURGLAR_MARYCALLS_YES)) return 1;
    if (surmise_polytree_run(net, SURMISE_UNLIMITED)) return 1;
    if (surmise_polytree_marginal(net, BURGLAR_BURGLARY, burglary, BURGLAR_BURGLARY_COUNT)) return 1;
    printf("P(burglary) = %.4f\n", burglary[BURGLAR_BURGLARY_YES]);
    return 0;
}
