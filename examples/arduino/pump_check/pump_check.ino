// Diagnoses a pump on an Arduino Uno (ATmega328P), in integers, with its tables in flash.
// pump.c and pump.h go in this folder; ../targets.mk has the command that writes them.
#include "pump.h"

// Stands in for the sensors. Each row is what they read in one tick.
static const uint16_t recorded[][4] PROGMEM = {
    {PUMP_NOISE_QUIET, PUMP_FLOW_NORMAL, PUMP_CURRENT_NORMAL, PUMP_HEAT_NORMAL},
    {PUMP_NOISE_LOUD, PUMP_FLOW_NORMAL, PUMP_CURRENT_NORMAL, PUMP_HEAT_NORMAL},
    {PUMP_NOISE_LOUD, PUMP_FLOW_LOW, PUMP_CURRENT_LOW, PUMP_NO_READING},
    {PUMP_NOISE_LOUD, PUMP_FLOW_NORMAL, PUMP_CURRENT_HIGH, PUMP_HEAT_HOT},
};
static const uint8_t sensors[] = {PUMP_NOISE, PUMP_FLOW, PUMP_CURRENT, PUMP_HEAT};
static const uint32_t HALF = 32768;

static pump_scratch scratch;
static uint16_t readings[PUMP_VARIABLES];
static uint8_t tick;

void setup()
{
    Serial.begin(115200);
    for (uint16_t &reading : readings) reading = PUMP_NO_READING;
}

void loop()
{
    for (uint8_t i = 0; i < 4; i++) readings[sensors[i]] = pgm_read_word(&recorded[tick][i]);

    uint32_t marginals[PUMP_MARGINALS];
    if (pump_infer(readings, &scratch, marginals) != 0) {
        Serial.println("check the sensors");
    } else {
        const uint32_t worn = marginals[PUMP_WEAR_AT + PUMP_WEAR_SEVERE];
        const uint32_t clogged = marginals[PUMP_CLOG_AT + PUMP_CLOG_YES];
        Serial.print("of 65536: worn ");
        Serial.print(worn);
        Serial.print(" clogged ");
        Serial.print(clogged);
        Serial.println(worn > HALF ? " stop" : clogged > HALF ? " backflush" : " run");
    }

    if (++tick == sizeof recorded / sizeof recorded[0]) {
        Serial.flush();
        exit(0);
    }
}
