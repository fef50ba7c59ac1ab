/* Every truncation and every single-bit flip of a small image is refused. */
#include "check.h"
#include "model.h"

static surmise_word memory[MODEL_MEMORY_WORDS];
static uint32_t image[MODEL_IMAGE_BYTES / 4];

static surmise_status open_image(const void *start, size_t bytes)
{
    surmise_bn *net;
    return surmise_bn_init(start, bytes, NULL, memory, sizeof memory, &net);
}

static surmise_status check_in_slices(uint32_t budget, uint32_t *calls)
{
    surmise_word room[SURMISE_IMAGE_CHECK_MEMORY_WORDS];
    surmise_image_check *check;
    surmise_status status = surmise_image_check_init(image, sizeof image, room, sizeof room, &check);
    if (status != SURMISE_OK) return status;
    for (*calls = 1; (status = surmise_image_check_run(check, budget)) == SURMISE_PENDING; ++*calls) {}
    CHECK(surmise_image_check_run(check, budget) == status);
    return status;
}

static void skipping_the_crc(void)
{
    uint32_t calls;
    CHECK_OK(check_in_slices(100, &calls));
    CHECK(calls == (sizeof image + 99) / 100);
    CHECK_OK(check_in_slices(0, &calls));
    CHECK_OK(check_in_slices(SURMISE_UNLIMITED, &calls));
    CHECK(calls == 1);

    image[COUNT(image) - 1] ^= 1;
    CHECK_OK(open_image(image, SURMISE_ALREADY_CHECKED(sizeof image)));
    CHECK_STATUS(open_image(image, SURMISE_ALREADY_CHECKED(sizeof image - 4)), SURMISE_DAMAGED_IMAGE);
    /* What a failed read returns must not pass for the mark. */
    CHECK_STATUS(open_image(image, (size_t)-1), SURMISE_BAD_ARGUMENT);
    image[COUNT(image) - 1] ^= 1;
}

static void misaligned_pointers(void)
{
    surmise_bn *net;
    uint32_t outputs[2];
    CHECK_OK(surmise_bn_init(image, sizeof image, NULL, memory, sizeof memory, &net));
    CHECK_STATUS(surmise_bn_run((surmise_bn *)((uintptr_t)net + 2), 0), SURMISE_MISALIGNED);
    CHECK_STATUS(surmise_image_interface_id(image, sizeof image, (uint32_t *)((uintptr_t)outputs + 1)),
                 SURMISE_MISALIGNED);
}

void test_main(void)
{
    surmise_mdp *mdp;
    const char *name;
    uint32_t index, count, interface_id;
    for (size_t word = 0; word < COUNT(image); word++) image[word] = model_image[word];
    for (size_t bytes = 0; bytes < sizeof image; bytes++) {
        CHECK_STATUS(open_image(image, bytes), SURMISE_DAMAGED_IMAGE);
    }
    for (size_t bit = 0; bit < 8 * sizeof image; bit++) {
        image[bit / 32] ^= 1u << bit % 32;
        CHECK_STATUS(open_image(image, sizeof image), SURMISE_DAMAGED_IMAGE);
        CHECK_STATUS(check_in_slices(64, &count), SURMISE_DAMAGED_IMAGE);
        image[bit / 32] ^= 1u << bit % 32;
    }
    skipping_the_crc();
    misaligned_pointers();
    CHECK_OK(open_image(image, sizeof image));
    CHECK_STATUS(open_image((const char *)image + 1, sizeof image - 1), SURMISE_MISALIGNED);
    CHECK_STATUS(open_image(NULL, sizeof image), SURMISE_NULL_POINTER);
    CHECK_STATUS(surmise_mdp_init(image, sizeof image, NULL, memory, sizeof memory, &mdp), SURMISE_WRONG_KIND);

    CHECK_OK(surmise_names_find(image, sizeof image, SURMISE_NAMES_VARIABLES, "Alarm", &index));
    CHECK(index == MODEL_ALARM);
    CHECK_OK(surmise_names_get(image, sizeof image, SURMISE_NAMES_STATES_OF(index), MODEL_ALARM_YES, &name));
    CHECK(name[0] == 'y' && name[3] == '\0');
    CHECK_OK(surmise_names_count(image, sizeof image, SURMISE_NAMES_STATES_OF(index), &count));
    CHECK(count == 2);
    CHECK_OK(surmise_image_interface_id(image, sizeof image, &interface_id));
    CHECK(interface_id == MODEL_INTERFACE_ID);
    image[COUNT(image) / 2] ^= 1;
    CHECK_STATUS(surmise_image_interface_id(image, sizeof image, &interface_id), SURMISE_DAMAGED_IMAGE);
}
