// The classes of surmise.hpp that infer with no float. With the lamp on, the door is open with chance 8/11.
#include "../integer/close.h"
#include "common.hpp"
#include "faults.h"
#include "plan.h"
#include "tree.h"

template <class Net> static void diagnose(Net &net, Image image)
{
    uint32_t door[PLAN_DOOR_COUNT];
    OK(net.init_integer(image));
    OK(net.observe(PLAN_LAMP, PLAN_LAMP_ON));
    OK(net.run());
    OK(net.marginal_q16(PLAN_DOOR, door));
    CHECK_CLOSE(door[PLAN_DOOR_OPEN], 47663);
    CHECK_CLOSE(*net.log_evidence_q16(), -84606);
}

void test_main(void)
{
    static Network<PLAN_MEMORY_WORDS> plan;
    static Polytree<TREE_MEMORY_WORDS> tree;
    diagnose(plan, plan_image);
    diagnose(tree, tree_image);

    static Filter<FAULTS_MEMORY_WORDS> filter;
    uint32_t leak[FAULTS_LEAK_COUNT];
    OK(filter.init(faults_image));
    OK(filter.observe(FAULTS_LEAK, FAULTS_LEAK_YES));
    OK(filter.advance());
    OK(filter.marginal_q16(FAULTS_LEAK, leak));
    CHECK(leak[FAULTS_LEAK_YES] == SURMISE_CERTAIN_Q16 && *filter.log_evidence_q16() < 0);
}
