#include "monitor.h"

static surmise_word memory[PUMP_MEMORY_WORDS];
static surmise_filter *filter;

surmise_status monitor_start(void)
{
    surmise_bn_options options = SURMISE_BN_OPTIONS_INIT;
    options.interface_id = PUMP_INTERFACE_ID;
    return surmise_filter_init(pump_image, PUMP_IMAGE_BYTES, &options, memory, sizeof memory, &filter);
}

surmise_status monitor_tick(float vibration, float temperature, float flow, float current,
                            float wear[PUMP_WEAR_COUNT])
{
    const uint32_t sensors[] = {PUMP_VIBRATION, PUMP_TEMPERATURE, PUMP_FLOW, PUMP_CURRENT};
    const float readings[] = {vibration, temperature, flow, current};
    surmise_status status = SURMISE_OK;
    for (int sensor = 0; sensor < 4 && status == SURMISE_OK; sensor++) {
        status = surmise_filter_observe_value(filter, sensors[sensor], readings[sensor]);
    }
    if (status == SURMISE_OK) {
        status = surmise_filter_advance(filter, SURMISE_UNLIMITED);
    }
    return status == SURMISE_OK ? surmise_filter_marginal(filter, PUMP_WEAR, wear, PUMP_WEAR_COUNT) : status;
}
