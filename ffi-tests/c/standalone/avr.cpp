/* Answers the cases in cases.h as board.c does, on an ATmega328P, whose int has 16 bits. */
#include <avr/pgmspace.h>
#include <string.h>

#include "Arduino.h"
#include "call.h"
#include "cases.h"

static const uint16_t cases[][MODEL_VARIABLES] PROGMEM = {CASES};

void setup(void)
{
    Serial.begin(115200);
    for (size_t index = 0; index < sizeof cases / sizeof cases[0]; index++) {
        memcpy_P(readings, cases[index], sizeof readings);
        Serial.print("answer ");
        Serial.println((uint32_t)CALL());
        for (size_t i = 0; i < MODEL_MARGINALS; i++) {
            uint32_t bits;
            memcpy(&bits, &marginals[i], sizeof bits);
            Serial.println(bits);
        }
    }
}

void loop(void)
{
    Serial.flush();
    exit(0);
}
