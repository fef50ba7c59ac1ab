/* The example's controller, on a board, through a quiet spell and a rush of each traffic. */
#include "building.h"
#include "check.h"
#include "controller.h"
#include "rules.h"

static building site;
static controller ours;

/* The rule runs the building except in these stretches, to keep the test short. */
static bool is_our_turn(int32_t now)
{
    return (now >= 60000 && now < 75000) || (now >= 22 * 60000 && now < 23 * 60000);
}

void test_main(void)
{
    uint32_t longest = 0, decisions = 0, departures = 0;
    for (traffic kind = DOWN_PEAK; kind < TRAFFIC_KINDS; kind++) {
        building_init(&site, kind, 1);
        CHECK_OK(controller_init(&ours, 1));
        while (site.view.now < 23 * 60000) {
            event next = building_advance(&site);
            if (next.kind == BOARDED) {
                controller_saw_boarding(&ours, &site.view, next.car);
                continue;
            }
            uint32_t action = highest_first(&site.view, next.car, panel_allowed(&site.view, next.car));
            if (is_our_turn(site.view.now)) {
                measure_begin();
                controller_begin(&ours, &site.view, next.car);
                uint32_t instructions = measure_end("begin");
                for (bool done = false; !done; instructions += measure_end("tick")) {
                    measure_begin();
                    done = controller_tick(&ours);
                }
                longest = instructions > longest ? instructions : longest;
                decisions++;
                departures += ours.action != action;
                digest_u32(action = ours.action);
            }
            CHECK(building_command(&site, next.car, action));
        }
    }
    CHECK(decisions > 200 && departures > 10);
    report("a decision: instructions", longest);
    report("RAM bytes", sizeof ours);
}
