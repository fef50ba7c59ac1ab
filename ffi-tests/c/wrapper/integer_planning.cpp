// The classes of surmise.hpp that plan and learn with no float.
#include "../integer/close.h"
#include "actions.h"
#include "average.h"
#include "battery.h"
#include "common.hpp"

void test_main(void)
{
    constexpr int32_t one = 65536;
    static Mdp<BATTERY_MEMORY_WORDS> battery;
    OK(battery.init_integer(battery_image));
    OK(battery.run());
    CHECK(*battery.value_q16(BATTERY_STATE_LOW) / one == 44 && *battery.error_bound_q16() < 20);
    CHECK(*battery.action_value_q16(BATTERY_STATE_LOW, BATTERY_ACTION_CHARGE) / one == 44);

    // The press is fixed once in six steps, at a cost of 12.5.
    static Mdp<AVERAGE_MEMORY_WORDS> average;
    OK(average.init_integer(average_image));
    CHECK_CLOSE(static_cast<int32_t>(*average.gain_q16()), -25 * one / 12);

    static Policy<ACTIONS_MEMORY_WORDS> policy;
    OK(policy.init(actions_image));
    CHECK(*policy.action(ACTIONS_STATE_LOW) == *battery.action(BATTERY_STATE_LOW));
    CHECK(*policy.draw(ACTIONS_STATE_LOW, 7) == ACTIONS_ACTION_CHARGE);
    CHECK_STATUS(policy.action_at(1, ACTIONS_STATE_LOW).code(), SURMISE_OUTSIDE_PLAN);

    static IntegerQ<SURMISE_Q_MEMORY_WORDS(4, 3)> agent;
    OK(agent.init(4, 3, -10 * one, 3 * one));
    OK(agent.warm_start(battery, 20));
    OK(agent.set_epsilon(0));
    OK(agent.observe(BATTERY_STATE_LOW, BATTERY_ACTION_CHARGE, 0, BATTERY_STATE_FULL));
    Result<DecisionQ16> decision = agent.act(BATTERY_STATE_LOW);
    CHECK(decision && decision->action == BATTERY_ACTION_CHARGE && decision->visits == 21);
    CHECK(decision->value_q16 == *agent.value(BATTERY_STATE_LOW, BATTERY_ACTION_CHARGE));
    surmise_fallback_q16 fallback = SURMISE_FALLBACK_Q16_INIT;
    fallback.action = BATTERY_ACTION_IDLE;
    CHECK(agent.act_or_defer(BATTERY_STATE_LOW, 7, fallback)->action == BATTERY_ACTION_CHARGE);

    OK(agent.set_value(BATTERY_STATE_FLAT, BATTERY_ACTION_IDLE, 8 * one, 5));
    OK(agent.set_rate(SURMISE_RATE_CONSTANT, one / 4));
    OK(agent.observe(BATTERY_STATE_FLAT, BATTERY_ACTION_IDLE, 0, SURMISE_TERMINAL));
    CHECK(*agent.value(BATTERY_STATE_FLAT, BATTERY_ACTION_IDLE) == 6 * one);
}
