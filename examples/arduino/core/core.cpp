#include <avr/interrupt.h>
#include <avr/sleep.h>

#include "Arduino.h"

HardwareSerial Serial;

void HardwareSerial::begin(uint32_t baud)
{
    UCSR0A = _BV(U2X0);
    UBRR0 = static_cast<uint16_t>((F_CPU / 4 / baud - 1) / 2);
    UCSR0B = _BV(TXEN0);
}

void HardwareSerial::print(const char *text)
{
    for (; *text; text++) {
        flush();
        UDR0 = static_cast<uint8_t>(*text);
    }
}

void HardwareSerial::print(uint32_t number)
{
    char digits[11];
    print(ultoa(number, digits, 10));
}

void HardwareSerial::flush()
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
}

// Runs on `exit`. Sleeping with no interrupts also ends a run of simavr.
__attribute__((destructor)) static void halt()
{
    cli();
    sleep_mode();
}

int main()
{
    setup();
    for (;;) loop();
}
