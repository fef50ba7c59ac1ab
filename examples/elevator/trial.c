#include "trial.h"

#include <stdio.h>
#include <stdlib.h>

#include "controller.h"
#include "rules.h"

static void fail(const char *cause)
{
    fprintf(stderr, "elevator: %s\n", cause);
    exit(EXIT_FAILURE);
}

static uint32_t choose(contender who, controller *ours, const panel *view, int which)
{
    static rule *const rules[] = { [HUFF] = highest_first, [LQF] = longest_first, [COLLECTIVE] = collective };
    if (who != SURMISE) return rules[who](view, which, panel_allowed(view, which));
    controller_begin(ours, view, which);
    while (!controller_tick(ours)) {
        /* Firmware would serve its doors and drives here. */
    }
    return ours->action;
}

waits run_hour(contender who, traffic kind, uint32_t seed, observer *watch, void *user)
{
    static building site;
    static controller ours;
    building_init(&site, kind, seed);
    if (controller_init(&ours, seed) != SURMISE_OK) fail("the controller did not start");

    for (event next; (next = building_advance(&site)).kind != FINISHED;) {
        if (next.kind == BOARDED) {
            controller_saw_boarding(&ours, &site.view, next.car);
            continue;
        }
        if (watch) watch(user, &site);
        if (!building_command(&site, next.car, choose(who, &ours, &site.view, next.car))) {
            fail("a controller chose an action that is not allowed");
        }
        if (site.view.now > 2 * HOUR) fail("a controller has stranded someone");
    }

    waits result = { 0.0, 0.0, 0.0 };
    for (const passenger *p = site.passengers; p < site.passengers + site.count; p++) {
        double wait = (p->boarding - p->arrival) / 1000.0;
        result.mean += wait / site.count;
        result.mean_square += wait * wait / site.count;
        if (wait > result.longest) result.longest = wait;
    }
    return result;
}
