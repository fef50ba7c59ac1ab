/* One way to call a model, whether it is a network or a monitor, in floats or in integers. */
#ifndef CALL_H
#define CALL_H

#include "model.h"

#ifdef INTEGER
typedef uint32_t probability;
#else
typedef float probability;
#endif

static model_scratch scratch;
static uint16_t readings[MODEL_VARIABLES];
static probability marginals[MODEL_MARGINALS];

#ifdef MODEL_BELIEF_SIZE
static model_belief belief;
#define CALL() model_advance(&belief, readings, &scratch, marginals)
#else
#define CALL() model_infer(readings, &scratch, marginals)
#endif

#endif
