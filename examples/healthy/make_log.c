/* Prints fan.csv, the log of a simulated fan in good health; or given any argument fan-later.csv, in
 * which its filter clogs. Every figure here is invented. */
#include <stdint.h>
#include <stdio.h>

static uint32_t seed;

/* A number below 1,000. */
static int32_t draw(void)
{
    seed = seed * 1664525u + 1013904223u;
    return (int32_t)((seed >> 8) % 1000u);
}

/* Bell-shaped, with about this deviation. */
static int32_t noise(int32_t deviation)
{
    int32_t sum = -1500;
    for (int term = 0; term < 3; term++) sum += draw();
    return sum * deviation / 500;
}

/* One reading in fifty is lost. */
static void print_reading(int32_t whole, double scale)
{
    printf(draw() < 20 ? "," : ",%g", whole / scale);
}

int main(int count, char **arguments)
{
    const int is_later = count > 1;
    int32_t speed = 1200, millidegrees = 44000;
    (void)arguments;
    seed = is_later ? 2 : 1;
    puts(is_later ? "time_s,speed,current,pressure,temperature,clogged" : "time_s,speed,current,pressure,temperature");
    for (int tick = 0; tick < (is_later ? 120 : 600); tick++) {
        const int is_clogged = is_later && tick >= 80;
        speed += (1200 - speed) / 5 + noise(40);
        millidegrees += (20000 + 20 * speed - millidegrees) / 10;
        printf("%d", 10 * tick);
        print_reading(speed + noise(3), 1);
        print_reading(290 + (speed - 1200) / 2 + noise(3), 100);
        print_reading(speed * speed / 1000 + (is_clogged ? 110 : 0) + noise(15), 10);
        print_reading((millidegrees + noise(100)) / 100, 10);
        printf(is_later ? ",%d\n" : "\n", is_clogged);
    }
    return 0;
}
