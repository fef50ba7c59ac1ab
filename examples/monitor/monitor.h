/* Follows a pump's bearing from four raw readings a tick. */
#ifndef MONITOR_H
#define MONITOR_H

#include "pump.h" /* from `surmise compile`; see docs/start/monitor.md */
#include "surmise.h"

surmise_status monitor_start(void);

/* Takes one tick's readings, NaN for any that is missing, and gives the belief about the bearing. */
surmise_status monitor_tick(float vibration, float temperature, float flow, float current,
                            float wear[PUMP_WEAR_COUNT]);

#endif
