//! A function with loops, for all the products of one shape.

use itertools::Itertools;

use super::flash::{Item, Tally};
use super::form::Form;
use crate::bayes::planner::circuit::Circuit;
use crate::output::c_code::wrapped;

/// A sum of so few terms is written out.
const MOST_WRITTEN_TERMS: usize = 4;
/// A long sum of floats is made of plain sums of at most so many terms. Compensating every term
/// would take four additions, each waiting for the last.
const LONGEST_PART: usize = 16;
const OPERANDS: [&str; 2] = ["left", "right"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Loop {
    turns: usize,
    /// In each operand.
    strides: [usize; 2],
}

/// Loops are listed from the outside in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Over the result's entries, in order.
    kept: Vec<Loop>,
    summed: Vec<Loop>,
    /// Whether each operand is in flash, which an AVR reads in a way of its own.
    is_stored: [bool; 2],
}

/// Neighbours that run on from each other in both operands are one loop.
fn loops(circuit: &Circuit, variables: &[usize], operands: [usize; 2]) -> Vec<Loop> {
    let each = variables.iter().map(|&variable| Loop {
        turns: circuit.domains[variable].len(),
        strides: operands.map(|table| circuit.stride(table, variable)),
    });
    let join =
        |outer: Loop, inner: Loop| match inner.strides.map(|s| s * inner.turns) == outer.strides {
            true => Ok(Loop { turns: outer.turns * inner.turns, ..inner }),
            false => Err((outer, inner)),
        };
    each.coalesce(join).collect()
}

impl Shape {
    pub fn new(circuit: &Circuit, out: usize, operands: [usize; 2]) -> Self {
        Self {
            kept: loops(circuit, &circuit.tables[out].scope, operands),
            summed: loops(circuit, &circuit.summed(out, operands), operands),
            is_stored: operands.map(|table| circuit.numbers(table).is_some()),
        }
    }

    /// A key by which a product's operands are put in order, so that mirror images share a function.
    pub fn rank(&self) -> impl Ord + use<> {
        (
            self.is_stored,
            self.kept.iter().chain(&self.summed).map(|each| each.strides).collect_vec(),
        )
    }

    /// The two factors of a term, inside so many loops and at these further offsets.
    fn factors(&self, form: Form, depth: usize, offsets: [usize; 2]) -> Vec<String> {
        let factor = |side: usize| {
            let strides =
                self.kept.iter().chain(&self.summed).take(depth).map(|each| each.strides[side]);
            let parts =
                strides.enumerate().filter(|part| part.1 > 0).map(|(level, stride)| match stride {
                    1 => format!("i{level}"),
                    _ => format!("{stride} * i{level}"),
                });
            let index =
                parts.chain((offsets[side] > 0).then(|| offsets[side].to_string())).join(" + ");
            let entry =
                format!("{}[{}]", OPERANDS[side], if index.is_empty() { "0" } else { &index });
            match (form, self.is_stored[side]) {
                (Form::Fine, true) => format!("unpack(&{entry}, &room[{side}])"),
                (Form::Fine, false) => format!("&{entry}"),
                (_, true) => format!("READ({entry})"),
                (_, false) => entry,
            }
        };
        vec![factor(0), factor(1)]
    }

    fn terms(&self) -> usize {
        self.summed.iter().map(|each| each.turns).product()
    }

    /// The same sum, and how many of its inner loops make a part. One loop may be cut in two for that.
    fn in_parts(&self) -> (Self, usize) {
        let (mut shape, mut room) = (self.clone(), LONGEST_PART);
        let mut first = self.summed.len();
        while first > 0 && self.summed[first - 1].turns <= room {
            first -= 1;
            room /= self.summed[first].turns;
        }
        if let Some(&Loop { turns, strides }) = self.summed[..first].last()
            && let Some(inner) = (2..=room).rfind(|inner| turns % inner == 0)
        {
            let outer = Loop { turns: turns / inner, strides: strides.map(|s| s * inner) };
            shape.summed.splice(first - 1..first, [outer, Loop { turns: inner, strides }]);
        }
        let loops = shape.summed.len() - first;
        (shape, loops)
    }

    pub fn write(&self, name: &str, form: Form, tally: &mut Tally) -> String {
        if form == Form::Float && self.terms() > form.short_sum() {
            let (shape, part_loops) = self.in_parts();
            shape.write_loops(name, form, part_loops, tally)
        } else {
            self.write_loops(name, form, 0, tally)
        }
    }

    fn write_loops(&self, name: &str, form: Form, part_loops: usize, tally: &mut Tally) -> String {
        let terms = self.terms();
        let is_written = terms <= MOST_WRITTEN_TERMS.min(form.short_sum());
        let (outer, depth) = (self.kept.len(), self.kept.len() + self.summed.len());
        let line = |level: usize, words: &[String]| {
            let indent = "    ".repeat(level + 1);
            wrapped(&indent, &format!("{indent}    "), words.iter().map(String::as_str))
        };
        let statement = |level: usize, text: &str| line(level, &[text.to_owned()]);
        let nest = |first: usize, loops: &[Loop], body: String| {
            loops.iter().enumerate().rfold(body, |body, (index, Loop { turns, .. })| {
                let i = first + index;
                let head = format!("for (size_t i{i} = 0; i{i} < {turns}; i{i}++) {{");
                statement(i, &head) + &body + &statement(i, "}")
            })
        };
        let entry = if is_written {
            let offsets = self.summed.iter().fold(vec![[0, 0]], |offsets, each| {
                let step = |(at, turn): ([usize; 2], usize)| {
                    [0, 1].map(|s| at[s] + turn * each.strides[s])
                };
                offsets.into_iter().cartesian_product(0..each.turns).map(step).collect()
            });
            let terms = offsets.into_iter().map(|at| self.factors(form, outer, at)).collect_vec();
            let mut words = [vec!["*out++ =".into()], form.sum(&terms)].concat();
            words.last_mut().expect("there is a term").push(';');
            line(outer, &words)
        } else {
            let factors = self.factors(form, depth, [0, 0]);
            let product = factors.join(if form == Form::Float { " * " } else { " + " });
            let [before, term, after] = match form {
                Form::Fine => {
                    ["begin(out);", &format!("add_product(out, {});", factors.join(", ")), "out++;"]
                        .map(String::from)
                }
                _ if terms > form.short_sum() => [
                    "number sum[WIDTH]; begin(sum);",
                    &format!("add_term(sum, {product});"),
                    "*out++ = finish(sum);",
                ]
                .map(String::from),
                Form::Float => {
                    ["number sum = ZERO;", &format!("sum += {product};"), "*out++ = sum;"]
                        .map(String::from)
                }
                Form::Logarithm => {
                    ["number sum = ZERO;", &format!("sum = plus(sum, {product});"), "*out++ = sum;"]
                        .map(String::from)
                }
            };
            let before: String =
                before.split_inclusive(';').map(|text| statement(outer, text.trim())).collect();
            let (between, within) = self.summed.split_at(self.summed.len() - part_loops);
            let level = outer + between.len();
            let body = if within.is_empty() {
                statement(level, &term)
            } else {
                statement(level, "number part = ZERO;")
                    + &nest(level, within, statement(depth, &format!("part += {product};")))
                    + &statement(level, "add_term(sum, part);")
            };
            before + &nest(outer, between, body) + &statement(outer, &after)
        };
        let [left, right] =
            self.is_stored.map(|is_stored| if is_stored { "constant" } else { "number" });
        let room = if entry.contains("room") { "    number room[2];\n" } else { "" };
        tally.add(Item::Kernel, 1);
        let is_unrolled = is_written && self.kept.last().is_some_and(|inner| inner.turns == 2);
        tally.add(Item::Unrolled, if is_unrolled { terms } else { 0 });
        tally.add(Item::Loop, if is_written { outer } else { depth });
        tally.add(Item::Term, if is_written { terms } else { 1 + part_loops.min(1) });
        format!(
            "LOOPS static void {name}(number *UNSHARED out, const {left} *left, const {right} *right)\n{{\n{room}{}}}\n",
            nest(0, &self.kept, entry)
        )
    }
}
