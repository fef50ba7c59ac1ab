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
        image[bit / 32] ^= 1u << bit % 32;
    }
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
