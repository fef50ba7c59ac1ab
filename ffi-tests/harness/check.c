#include "check.h"

#include <string.h>

#include "platform.h"

#define MOST_MEASURES 24
#define PAINT 0xc5a3e17du
#define PAINTED_WORDS 768

static uint32_t hash = 2166136261u;

static struct measure {
    const char *name;
    uint32_t instructions, stack;
} measures[MOST_MEASURES];

void print_u32(uint32_t value)
{
    char text[11];
    char *digit = text + sizeof text;
    *--digit = '\0';
    do {
        *--digit = (char)('0' + value % 10u);
        value /= 10u;
    } while (value);
    print(digit);
}

static void print_float(float value)
{
    uint32_t shifts = 0;
    const char *direction = "e";
    if (value < 0.0f) {
        print("-");
        value = -value;
    }
    if (!(value <= 3.4e38f)) {
        print("(not finite)");
        return;
    }
    for (; value >= 1e8f; value /= 10.0f) shifts++;
    for (; value > 0.0f && value < 1e7f; value *= 10.0f, direction = "e-") shifts++;
    print_u32((uint32_t)value);
    print(direction);
    print_u32(shifts);
}

static void fail_at(const char *file, int line)
{
    print("\nFAILED at ");
    print(file);
    print(":");
    print_u32((uint32_t)line);
    print("\n");
    platform_exit(1);
}

void check_true(int holds, const char *condition, const char *file, int line)
{
    if (holds) return;
    print(condition);
    fail_at(file, line);
}

void check_status(surmise_status actual, surmise_status expected, const char *file, int line)
{
    if (actual == expected) return;
    print(actual < 0 ? "status -" : "status ");
    print_u32((uint32_t)(actual < 0 ? -actual : actual));
    fail_at(file, line);
}

static float magnitude(float value)
{
    return value < 0.0f ? -value : value;
}

void check_near(float actual, float expected, float tolerance, const char *file, int line)
{
    float scale = magnitude(expected) > 1.0f ? magnitude(expected) : 1.0f;
    if (magnitude(actual - expected) <= tolerance * scale) return;
    print_float(actual);
    print(" is not near ");
    print_float(expected);
    fail_at(file, line);
}

/* FNV-1a. */
void digest(const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 16777619u;
}

void digest_u32(uint32_t value)
{
    digest(&value, sizeof value);
}

void digest_float(float value)
{
    digest(&value, sizeof value);
}

static void report_as(const char *name, const char *suffix, uint32_t value)
{
    print("figure ");
    print_u32(value);
    print(" ");
    print(name);
    print(suffix);
    print("\n");
}

void report(const char *name, uint32_t value)
{
    report_as(name, "", value);
}

#ifdef ON_BOARD
extern uint32_t static_end[];
extern const char library_start[], library_end[];

static volatile uint32_t *stack_top, *stack_floor;
/* What measuring nothing costs. */
static uint32_t overhead;

__attribute__((noinline)) void measure_begin(void)
{
    uint32_t here;
    /* The canonical frame address is the caller's stack pointer. */
    stack_top = __builtin_dwarf_cfa();
    stack_floor = stack_top - PAINTED_WORDS < static_end ? static_end : stack_top - PAINTED_WORDS;
    for (volatile uint32_t *word = stack_floor; (uintptr_t)word < (uintptr_t)&here - 16; word++) {
        *word = PAINT;
    }
    counter_start();
}

__attribute__((noinline)) uint32_t measure_end(const char *name)
{
    uint32_t instructions = counter_stop() - overhead;
    volatile uint32_t *deepest = stack_floor;
    struct measure *slot = measures;
    CHECK(*deepest == PAINT);
    while (*deepest == PAINT) deepest++;
    if (!name) return instructions;
    while (slot->name && strcmp(slot->name, name) != 0) CHECK(++slot < measures + MOST_MEASURES);
    uint32_t stack = 4u * (uint32_t)(stack_top - deepest);
    slot->name = name;
    if (instructions > slot->instructions) slot->instructions = instructions;
    if (stack > slot->stack) slot->stack = stack;
    return instructions;
}
#else
void measure_begin(void) {}

uint32_t measure_end(const char *name)
{
    (void)name;
    return 0;
}
#endif

void harness_main(void)
{
#ifdef ON_BOARD
    measure_begin();
    overhead = measure_end(NULL);
    report("library code bytes", (uint32_t)(library_end - library_start));
#endif
    test_main();
    for (size_t i = 0; i < MOST_MEASURES && measures[i].name; i++) {
        report_as(measures[i].name, ": instructions", measures[i].instructions);
        report_as(measures[i].name, ": stack bytes", measures[i].stack);
    }
    print("passed with digest ");
    print_u32(hash);
    print("\n");
    platform_exit(0);
}
