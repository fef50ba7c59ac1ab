#ifndef WATCH_H
#define WATCH_H

#include "fan.h"
#include "surmise.h"

surmise_status watch_start(void);

/* Call it every ten seconds, with NAN for a reading that was lost. */
surmise_status watch_tick(const float readings[FAN_SENSOR_COUNT], surmise_healthy_verdict *verdict);

#endif
