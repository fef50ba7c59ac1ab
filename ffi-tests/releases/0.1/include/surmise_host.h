/*
 * Surmise on a desktop: compiles any model file into an image at run time. Link
 * libsurmise_host.a before libsurmise.a. Unlike the core, this library uses the heap.
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef SURMISE_HOST_H
#define SURMISE_HOST_H

#include "surmise.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Error: the file or the options were refused; the surmise_host_error says why. */
#define SURMISE_HOST_REFUSED (-1000)

/** The bits of surmise_host_options.flags. */
#define SURMISE_HOST_NORMALIZE 1u
#define SURMISE_HOST_INCREMENTAL 2u
#define SURMISE_HOST_MPE 4u
#define SURMISE_HOST_POLICY_ONLY 8u
#define SURMISE_HOST_STRIP_NAMES 16u

/** The flags of `surmise compile`. Start from SURMISE_HOST_OPTIONS_INIT, where none is given. */
typedef struct surmise_host_options {
    uint32_t size;
    uint32_t flags;
    /** Negative if not given. */
    double discount, time_limit;
    /** 0 if not given. */
    size_t max_ram, max_flash, nodes;
    /** Null if not given. The last three are lists of names, separated by commas. */
    const char *encoding, *method, *observed, *optional, *query;
} surmise_host_options;

#define SURMISE_HOST_OPTIONS_INIT \
    { sizeof(surmise_host_options), 0u, -1.0, -1.0, 0u, 0u, 0u, NULL, NULL, NULL, NULL, NULL }

/** Why a file was refused. Start from SURMISE_HOST_ERROR_INIT. Text is UTF-8, cut to fit. */
typedef struct surmise_host_error {
    uint32_t size;
    /** Counting from 1; 0 if no one line is at fault. */
    uint32_t line;
    /** A word such as "syntax", as in the command line's JSON. */
    char kind[32];
    /** Empty if no file is at fault. */
    char file[1024];
    char cause[1024];
} surmise_host_error;

#define SURMISE_HOST_ERROR_INIT { sizeof(surmise_host_error), 0u, {0}, {0}, {0} }

/** A compiled model, which owns its image. */
typedef struct surmise_host_model surmise_host_model;

/** Reads and compiles a file, whose extension picks the format. `options` and `error` may be null. */
surmise_status surmise_host_compile_file(const char *path, const surmise_host_options *options,
                                         surmise_host_model **model, surmise_host_error *error);

/** The same, from a file's contents. `name` picks the format, and appears in errors. */
surmise_status surmise_host_compile_buffer(const char *name, const void *bytes, size_t count,
                                           const surmise_host_options *options,
                                           surmise_host_model **model, surmise_host_error *error);

/** The image, for any `init` in surmise.h. It lasts until the model is freed. */
surmise_status surmise_host_image(const surmise_host_model *model, const void **image, size_t *image_bytes);

/** Frees a model, if it is not null. */
void surmise_host_free(surmise_host_model *model);

#ifdef __cplusplus
}
#endif
#endif
