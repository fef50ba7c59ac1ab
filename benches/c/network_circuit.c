/* Calls a circuit that compiled-knowledge has turned into machine code, with no Python between the
 * calls. It is a shared library, loaded by the process that holds that code. */
#include "cases.h"

typedef void circuit(const double *indicators, double *temporaries, double *results);

static circuit *evaluate;
static double *indicators, *temporaries, *results;
/* Where each variable's states start. After the last variable's, the results have P(evidence). */
static const int *starts;
static int variables;

/* Every case has the same sensors, so no other indicator changes. */
static double query(list readings)
{
    for (int i = 0; i < readings.count; i++) {
        const int *own = &starts[readings.items[2 * i]], read = own[0] + readings.items[2 * i + 1];
        for (int state = own[0]; state < own[1]; state++) indicators[state] = state == read;
    }
    evaluate(indicators, temporaries, results);
    double checksum = 0, scale = 1 / results[starts[variables]];
    for (int state = 0; state < starts[variables]; state++) results[state] *= scale;
    for (int variable = 0; variable < variables; variable++) checksum += results[starts[variable]];
    return checksum;
}

/* `arrays` are the circuit's three arguments. */
timing time_circuit(circuit *code, double **arrays, const int *firsts, int count, const char *cases)
{
    evaluate = code, starts = firsts, variables = count;
    indicators = arrays[0], temporaries = arrays[1], results = arrays[2];
    return time_cases(cases, query);
}
