//! The arrays that generated code keeps in flash.

use itertools::Itertools;
use surmise::internal::logarithm_tables::{POWER_SHIFT, POWERS, SUM_SHIFT, SUMS};

use super::form::Form;
use super::model::Model;
use crate::bayes::planner::circuit::Numbers;
use crate::output::c_code::{Helpers, comment, wrapped};

// `logarithm.c` has these as plain numbers.
const _: () = assert!(SUM_SHIFT == 11 && POWER_SHIFT == 9);

pub fn array(about: &str, kind: &str, name: &str, count: usize, lines: &str) -> String {
    format!("{}static const {kind} {name}[{count}] STORED = {{\n{lines}}};\n", comment("", about))
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items = items.into_iter().map(|item| item.to_string() + ",").collect_vec();
    wrapped("    ", "    ", items.iter().map(String::as_str))
}

/// A table of probabilities, in rows of so many. Where C cannot show them, comments do.
pub fn probabilities(name: &str, about: &str, numbers: &Numbers, row: usize, form: Form) -> String {
    let line = |values: &[f64]| {
        let literals = values.iter().map(|&value| form.literal(value, numbers.exponent));
        let shown = || {
            values.iter().map(|&value| match value as f32 {
                narrow if narrow.is_normal() || value == 0.0 => format!("{narrow:?}"),
                _ => format!("{value:.6e}"),
            })
        };
        match form {
            Form::Float => listed(literals),
            _ => format!("    {}, /* {} */\n", { literals }.join(", "), shown().join(", ")),
        }
    };
    let most = [usize::MAX, 4, 2][form as usize];
    let lines = numbers.values.chunks(row).flat_map(|row| row.chunks(most)).map(line).join("");
    array(about, "constant", name, numbers.values.len(), &lines)
}

/// An integer that is in the order of the floats.
fn rank(value: f32) -> u32 {
    let (middle, size) = (1 << 31, value.abs().to_bits());
    if value < 0.0 { middle - size } else { middle + size }
}

/// Defines the arrays that helpers refer to.
pub fn define_for_helpers(model: &Model, helpers: &mut Helpers) {
    let mut define = |about: &str, kind: &str, name: &str, count: usize, lines: String| {
        let bytes = count * if kind == "uint16_t" { 2 } else { 4 };
        helpers.define(name, bytes, array(about, kind, name, count, &lines));
    };
    define(
        "log2(1 + 2^-gap) in units, for each 32nd of a bit.",
        "uint16_t",
        "sums",
        SUMS.len(),
        listed(SUMS),
    );
    define(
        "From 1 down to a half, for each 128th of a bit.",
        "uint32_t",
        "powers",
        POWERS.len(),
        listed(POWERS),
    );

    let (variables, question) = (model.own_variables(), &model.question);
    let mut roles = vec!["NEVER"; model.network.variables().len()];
    question.optional.iter().for_each(|&variable| roles[variable] = "MAYBE");
    question.observed.iter().for_each(|&variable| roles[variable] = "ALWAYS");
    let rules = variables.iter().zip(roles).map(|(variable, role)| {
        format!("    {{{}, {role}}}, {}", variable.states.len(), comment("", &variable.name))
    });
    define(
        "The readings that each variable takes.",
        "rule",
        "rules",
        variables.len(),
        rules.collect(),
    );

    let (mut firsts, mut count, mut lines) = (Vec::new(), 0, String::new());
    for variable in variables {
        firsts.push(variable.cuts.as_ref().map_or("UINT32_MAX".into(), |_| count.to_string()));
        for &point in variable.cuts.iter().flat_map(|cuts| &cuts.points) {
            let rank = rank(point);
            lines += &format!(
                "    {rank:#010x}, {}",
                comment("", &format!("{}: {point}", variable.name))
            );
            count += 1;
        }
    }
    define(
        "Where a continuous variable's cuts start.",
        "uint32_t",
        "first_cut",
        variables.len(),
        listed(firsts),
    );
    let ranges = variables.iter().map(|variable| {
        let [low, high] = variable.range_or_all();
        let about = comment("", &format!("{}: {low} to {high}", variable.name));
        format!("    {:#010x}, {:#010x}, {about}", rank(low), rank(high))
    });
    let about = "The lowest and highest value that is not far, in the form of the cuts.";
    define(about, "uint32_t", "ranges", 2 * variables.len(), ranges.collect());
    // C has no arrays of no items.
    let about = "Cut points: 2^31, plus or minus the bits of each one's magnitude as a float.";
    define(about, "uint32_t", "cuts", count.max(1), if count == 0 { listed([0]) } else { lines });
}
