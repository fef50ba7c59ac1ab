//! The generated functions that take raw values.

use itertools::Itertools;

use super::model::Model;
use crate::output::c_code::{named, wrapped};

const ONE_AT_A_TIME: &str = "
/* Sets a continuous variable's reading from its raw value. A value on a cut belongs to the state
 * above, and NaN is no reading. Any other variable is MODEL_UNSUPPORTED. */
int32_t model_observe_value(uint16_t readings[MODEL_VARIABLES], uint32_t variable, float value);

/* The same for the value numerator / denominator, for firmware that has no floats. */
int32_t model_observe_ratio(uint16_t readings[MODEL_VARIABLES], uint32_t variable,
                            int32_t numerator, uint32_t denominator);
";

const OPERANDS: &str = "
/* Those two refuse an operand of a derived reading as MODEL_UNSUPPORTED, since that reading would be
 * lost. Use the next. */
";

const ALL_AT_ONCE: &str = "
/* Sets the reading of every continuous variable, and works out the derived ones. NaN is no reading.
 * The values of derived variables and of those with no cuts are ignored, and the latter keep their
 * readings. `is_far` may be null; it gets 1 for each value that is far outside all that the model was
 * learned from, and 0 for the rest. No float helper is linked. */
int32_t model_observe_values(uint16_t readings[MODEL_VARIABLES],
                             const float values[MODEL_VARIABLES], uint8_t *is_far);

/* Whether one raw value is so far outside: 1 or 0. */
int model_is_far(uint32_t variable, float value);

/* The value numerator / denominator, made with no float helper. A denominator of 0 gives NaN. */
float model_ratio(int32_t numerator, uint32_t denominator);
";

impl Model {
    fn has_cuts(&self) -> bool {
        self.network.variables().iter().any(|variable| variable.cuts.is_some())
    }

    fn takes_rows(&self) -> bool {
        self.network.has_ranges() || !self.network.derived().is_empty()
    }

    pub fn value_declarations(&self) -> String {
        let parts = [
            (ONE_AT_A_TIME, self.has_cuts()),
            (OPERANDS, !self.network.derived().is_empty()),
            (ALL_AT_ONCE, self.takes_rows()),
        ];
        parts.iter().filter(|part| part.1).map(|part| part.0).collect()
    }

    /// Their definitions, given each variable's macro, with the calls that they make.
    pub fn value_functions(&self, macros: &[String], name: &str) -> (String, usize) {
        let derived = self.network.derived();
        let operands = derived.iter().flat_map(|derived| derived.operands).sorted().dedup();
        let tests = operands.map(|operand| format!("variable == {}", macros[operand as usize]));
        let refusal = match tests.collect_vec().join(" ||\n") {
            tests if tests.is_empty() => tests,
            tests => {
                let lines = format!("{tests})\n{}", named("return MODEL_UNSUPPORTED;", name));
                wrapped("    if (", "        ", lines.lines())
            }
        };
        let formulas = derived.iter().map(|derived| {
            let operator = if derived.is_product() { "product" } else { "difference" };
            let [left, right] = derived.operands.map(|operand| &macros[operand as usize]);
            let own = &macros[derived.variable as usize];
            let words = format!(
                "take_bits(readings, is_far, {own},\n\
                 {operator}_bits(bits_of(values[{left}]),\nbits_of(values[{right}])));"
            );
            wrapped("    ", "              ", words.lines())
        });
        let (mut text, mut calls) = (String::new(), 0);
        if self.has_cuts() {
            let functions = named(concat!("\n", include_str!("c/observe.c")), name);
            text += &functions.replace("$refusal\n", &refusal);
        }
        if self.takes_rows() {
            let functions = named(concat!("\n", include_str!("c/observe_all.c")), name);
            text += &functions.replace("$formulas\n", &formulas.collect::<String>());
            calls = 12 + 4 * derived.len();
        }
        (text, calls)
    }
}
