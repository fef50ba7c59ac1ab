/* Seeing the cars move: as an SVG, or live in a terminal. */
#ifndef PICTURES_H
#define PICTURES_H

#include <stdio.h>

#include "trial.h"

/* Draws the cars' paths and people's waits in the busiest five minutes, under the
 * highest-floor-first rule and under our controller. */
void draw_paths(FILE *svg, uint32_t seed);

/* Animates our controller from just before the first rush. */
void animate(traffic kind, uint32_t seed);

#endif
