/* Both monitors must give the bits that they give in same_bits.py. The filter goes on from Python's
 * snapshot, saves its own, and prints both slots. */
#include "expected.h"
#include "fan.h"
#include "pump.h"
#include "ram_store.h"

static void follow_the_pump(void)
{
    static surmise_word memory[PUMP_MEMORY_WORDS];
    static const uint32_t sensors[] = {PUMP_VIBRATION, PUMP_TEMPERATURE, PUMP_FLOW, PUMP_CURRENT};
    float readings[COUNT(sensors)], answers[PUMP_WEAR_COUNT + 1];
    surmise_filter *filter;
    surmise_status status;
    CHECK(sizeof pump_snapshot <= sizeof slots[0]);
    memcpy(slots[0], pump_snapshot, sizeof pump_snapshot);
    surmise_store *store = open_store(sizeof slots[0]);
    CHECK_OK(surmise_filter_init(pump_image, PUMP_IMAGE_BYTES, NULL, memory, sizeof memory, &filter));
    CHECK_OK(surmise_filter_load(filter, store));
    for (size_t row = 0; row < COUNT(pump_readings) / COUNT(readings); row++) {
        memcpy(readings, &pump_readings[row * COUNT(readings)], sizeof readings);
        for (size_t sensor = 0; sensor < COUNT(sensors); sensor++) {
            CHECK_OK(surmise_filter_observe_value(filter, sensors[sensor], readings[sensor]));
        }
        CHECK_OK(surmise_filter_advance(filter, SURMISE_UNLIMITED));
        CHECK_OK(surmise_filter_marginal(filter, PUMP_WEAR, answers, PUMP_WEAR_COUNT));
        CHECK_OK(surmise_filter_log_evidence(filter, &answers[PUMP_WEAR_COUNT]));
        CHECK(memcmp(answers, &pump_answers[row * COUNT(answers)], sizeof answers) == 0);
    }
    while ((status = surmise_filter_save(filter, store)) == SURMISE_PENDING) {}
    CHECK_OK(status);
    print("slots");
    for (size_t offset = 0; offset < sizeof slots; offset += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const uint8_t *)slots + offset, sizeof word);
        print(" ");
        print_u32(word);
    }
    print("\n");
}

static void watch_the_fan(void)
{
    static surmise_word memory[FAN_MEMORY_WORDS];
    float readings[FAN_SENSOR_COUNT], answers[2 + FAN_SENSOR_COUNT];
    surmise_healthy *monitor;
    surmise_healthy_verdict verdict;
    CHECK_OK(surmise_healthy_init(fan_image, FAN_IMAGE_BYTES, NULL, memory, sizeof memory, &monitor));
    for (size_t row = 0; row < COUNT(fan_readings) / COUNT(readings); row++) {
        memcpy(readings, &fan_readings[row * COUNT(readings)], sizeof readings);
        CHECK_OK(surmise_healthy_tick(monitor, readings, FAN_SENSOR_COUNT, &verdict));
        answers[0] = verdict.score;
        answers[1] = (float)verdict.alarm;
        CHECK_OK(surmise_healthy_blame(monitor, &answers[2], FAN_SENSOR_COUNT));
        CHECK(memcmp(answers, &fan_answers[row * COUNT(answers)], sizeof answers) == 0);
    }
}

void test_main(void)
{
    follow_the_pump();
    watch_the_fan();
}
