// As much of the Arduino core as the sketch uses, so that it builds with avr-gcc alone.
#ifndef ARDUINO_H
#define ARDUINO_H

#include <avr/pgmspace.h>
#include <stdint.h>
#include <stdlib.h>

void setup();
void loop();

struct HardwareSerial {
    void begin(uint32_t baud);
    void print(const char *text);
    void print(uint32_t number);
    void flush();

    template <typename Printed> void println(Printed printed)
    {
        print(printed);
        print("\n");
    }
};

extern HardwareSerial Serial;

#endif
