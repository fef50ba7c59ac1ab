/* Our C API. Usage: network_surmise IMAGE.smi CASES */
#include "cases.h"
#include "surmise.h"

static surmise_bn *net;
static uint32_t variables;

static double query(list readings)
{
    static float marginal[1000];
    surmise_status status = SURMISE_OK;
    double checksum = 0;
    for (int i = 0; i < readings.count; i++) {
        status |= surmise_bn_observe(net, readings.items[2 * i], readings.items[2 * i + 1]);
    }
    /* A case that repeats the last one is still worked out. */
    status |= surmise_bn_forget(net, readings.items[0]);
    status |= surmise_bn_observe(net, readings.items[0], readings.items[1]);
    status |= surmise_bn_run(net, SURMISE_UNLIMITED);
    for (uint32_t variable = 0; variable < variables; variable++) {
        status |= surmise_bn_marginal(net, variable, marginal, 1000);
        checksum += marginal[0];
    }
    if (status != SURMISE_OK) exit(1);
    return checksum;
}

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    size_t capacity = 1 << 26, memory_bytes;
    void *image = malloc(capacity);
    size_t bytes = fread(image, 1, capacity, open_file(argv[1]));
    if (surmise_image_memory_bytes(image, bytes, &memory_bytes) != SURMISE_OK) return 1;
    if (surmise_bn_init(image, bytes, NULL, malloc(memory_bytes), memory_bytes, &net) != SURMISE_OK) return 1;
    surmise_bn_variable_count(net, &variables);
    print_timing(time_cases(argv[2], query));
    return 0;
}
