/* Two lasting faults behind one alarm, followed tick by tick in integers. */
#include <stdio.h>

#include "faults.h" /* from `surmise compile two-faults.xdsl -o faults --standalone --integer` */

static faults_belief belief;
static faults_scratch scratch;
static uint32_t marginals[FAULTS_MARGINALS];

static int32_t tick(uint16_t alarm)
{
    uint16_t readings[FAULTS_VARIABLES] = {FAULTS_NO_READING, FAULTS_NO_READING, FAULTS_NO_READING};
    readings[FAULTS_ALARM] = alarm;
    return faults_advance(&belief, readings, &scratch, marginals);
}

int main(void)
{
    for (int i = 0; i < 6; i++) {
        if (tick(i == 2 ? FAULTS_NO_READING : FAULTS_ALARM_RINGING) != 0) return 1;
    }
    printf("leak: %lu in 1000\n", marginals[FAULTS_LEAK_AT + FAULTS_LEAK_YES] * 1000UL / 65536);
    return 0;
}
