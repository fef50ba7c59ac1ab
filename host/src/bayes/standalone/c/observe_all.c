int32_t model_observe_values(uint16_t readings[MODEL_VARIABLES],
                             const float values[MODEL_VARIABLES], uint8_t *is_far)
{
    if (!readings || !values) return MODEL_NULL_POINTER;
    for (uint32_t i = 0; i < MODEL_VARIABLES; i++) {
        take_bits(readings, is_far, i, bits_of(values[i]));
    }
$formulas
    return 0;
}

int model_is_far(uint32_t variable, float value)
{
    return variable < MODEL_VARIABLES && is_far_bits(variable, bits_of(value));
}

float model_ratio(int32_t numerator, uint32_t denominator)
{
    encoding raw;
    raw.bits = denominator == 0 ? NONUMBER : ratio_bits(numerator, denominator);
    return raw.value;
}
