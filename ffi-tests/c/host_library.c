/* surmise_host.h, beside a second Rust library and the program's own logf. Usage: host_library pump.bif */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "surmise_host.h"

#define CHECK(condition) ((condition) ? (void)0 : (printf("failed at line %d\n", __LINE__), exit(1)))

uint32_t other_rust_library(uint32_t count);

float logf(float x)
{
    return x + 42.0f;
}

static void check_network(const char *path)
{
    surmise_host_options options = SURMISE_HOST_OPTIONS_INIT;
    surmise_host_model *model;
    surmise_bn *net;
    const void *image;
    size_t bytes, memory_bytes;
    float log_evidence;
    options.observed = "Heat";
    options.query = "Wear, Clog";
    options.flags = SURMISE_HOST_STRIP_NAMES;
    CHECK(surmise_host_compile_file(path, &options, &model, NULL) == SURMISE_OK);
    CHECK(surmise_host_image(model, &image, &bytes) == SURMISE_OK);
    CHECK(surmise_image_memory_bytes(image, bytes, &memory_bytes) == SURMISE_OK);
    surmise_word *memory = malloc(memory_bytes);
    CHECK(surmise_bn_init(image, bytes, NULL, memory, memory_bytes, &net) == SURMISE_OK);
    CHECK(surmise_bn_observe(net, 0, 0) == SURMISE_OUTSIDE_PLAN);
    CHECK(surmise_bn_observe(net, 8, 1) == SURMISE_OK);
    CHECK(surmise_bn_run(net, SURMISE_UNLIMITED) == SURMISE_OK);
    CHECK(surmise_bn_log_evidence(net, &log_evidence) == SURMISE_OK);
    CHECK(fabs(log_evidence - log(0.0675)) < 1e-5);
    free(memory);
    surmise_host_free(model);
}

static void check_refusals(void)
{
    static const char table[] = "state,action,next_state,probability,reward\na,go,a,1,2\nb,go,a,often,0\n";
    const size_t first_row = (size_t)(strstr(table, "b,go") - table);
    surmise_host_options options = SURMISE_HOST_OPTIONS_INIT;
    surmise_host_error error = SURMISE_HOST_ERROR_INIT;
    surmise_host_model *model = NULL;
    options.discount = 0.5;
    CHECK(surmise_host_compile_buffer("m.csv", table, strlen(table), &options, &model, &error) == SURMISE_HOST_REFUSED);
    CHECK(!model && error.line == 3 && !strcmp(error.file, "m.csv") && strstr(error.cause, "often"));
    options.max_ram = 8;
    CHECK(surmise_host_compile_buffer("m.csv", table, first_row, &options, &model, &error) == SURMISE_HOST_REFUSED);
    CHECK(!strcmp(error.kind, "limit"));
    options.size = offsetof(surmise_host_options, max_ram);
    CHECK(surmise_host_compile_buffer("m.csv", table, first_row, &options, &model, &error) == SURMISE_OK);
    surmise_host_free(model);
    CHECK(surmise_host_compile_file(NULL, NULL, &model, NULL) == SURMISE_NULL_POINTER);
    CHECK(surmise_host_compile_file("absent.bif", NULL, &model, &error) == SURMISE_HOST_REFUSED);
    CHECK(!strcmp(error.kind, "io"));
}

int main(int argc, char **argv)
{
    volatile float one = 1.0f;
    CHECK(argc == 2);
    check_network(argv[1]);
    check_refusals();
    CHECK(other_rust_library(4) == 6 && logf(one) == 43.0f && fmod(one + 6.0, 4.0) == 3.0);
    puts("passed");
    return 0;
}
