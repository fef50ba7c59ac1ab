int32_t model_observe_value(uint16_t readings[MODEL_VARIABLES], uint32_t variable, float value)
{
    encoding raw;
$refusal
    raw.value = value;
    return observe_bits(readings, variable, raw.bits);
}

int32_t model_observe_ratio(uint16_t readings[MODEL_VARIABLES], uint32_t variable,
                            int32_t numerator, uint32_t denominator)
{
$refusal
    if (denominator == 0) return MODEL_BAD_ARGUMENT;
    return observe_bits(readings, variable, ratio_bits(numerator, denominator));
}
