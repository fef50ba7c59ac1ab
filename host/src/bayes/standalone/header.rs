//! The generated header, and the macros by which the source names things.

use std::fmt::Write;

use itertools::Itertools;
use surmise::Error;

use super::model::Model;
use crate::Constant;
use crate::bayes::diagram::Agenda;
use crate::output::c_code::{comment, named};
use crate::output::c_source::{Macros, guarded, with_c_linkage};

const FAULTS: [(&str, Error); 7] = [
    ("null_pointer", Error::NullPointer),
    ("bad_argument", Error::BadArgument),
    ("out_of_range", Error::OutOfRange),
    ("impossible_evidence", Error::ImpossibleEvidence),
    ("outside_plan", Error::OutsidePlan),
    ("missing_reading", Error::MissingReading),
    ("unsupported", Error::Unsupported),
];

const DECISION_FAULTS: [(&str, Error); 2] =
    [("no_action", Error::NoAction), ("out_of_order", Error::OutOfOrder)];

const BELIEF: &str = "
/* All that the past has to say. Zeroed, it means \"before the first tick\". It holds no pointer, so it
 * can be copied, or saved for this same code to take up again. */
typedef struct {
    model_number mass[SIZE];
    uint32_t has_begun;
LAST} model_belief;
";

pub struct Header {
    pub text: String,
    /// The macros of the variables that a diagram adds, which only the source needs.
    pub inner: String,
    /// Each variable's macro.
    pub variables: Vec<String>,
    /// The macro for where its marginal starts, if it has one.
    pub starts: Vec<Option<String>>,
}

impl Header {
    pub fn new(model: &Model, name: &str) -> Self {
        let (network, question, mut macros) = (&model.network, &model.question, Macros::new(name));
        let count = model.own_variables().len();
        let asked = question.query.iter().filter(|&&variable| variable < count);
        // C has no arrays of no items.
        let marginals = asked.map(|&variable| network.states(variable)).sum::<usize>().max(1);
        let sizes = [
            ("variables", count.to_string(), ""),
            ("marginals", marginals.to_string(), ""),
            ("no_reading", "0xffffu".into(), ""),
            ("scratch_bytes", format!("{}u", model.scratch().bytes()), ""),
            (
                "worst_operations",
                format!("{}u", model.operations()),
                " /* multiply-adds in one call */",
            ),
        ];
        let mut text = String::new();
        for (own, value, note) in sizes {
            writeln!(text, "#define {} {value}{note}", macros.claim(own)).unwrap();
        }
        text += "\n/* Faults, with the codes that the Surmise library gives them. */\n";
        let further = model.agenda.iter().flat_map(|_| DECISION_FAULTS);
        for (own, fault) in FAULTS.into_iter().chain(further) {
            writeln!(text, "#define {} ({})", macros.claim(own), fault.code()).unwrap();
        }
        text += &named(&declarations(model), name);

        let (mut variables, mut starts, mut next) = (Vec::new(), Vec::new(), 0);
        let mut inner = String::new();
        for (index, variable) in network.variables().iter().enumerate() {
            let text = if index < count { &mut text } else { &mut inner };
            let role =
                match (question.observed.contains(&index), question.optional.contains(&index)) {
                    (true, _) => "must have a reading",
                    (_, true) => "may have a reading",
                    _ => "takes no reading",
                };
            let unit = variable.cuts.iter().filter(|cuts| !cuts.unit.is_empty());
            let unit = unit.map(|cuts| format!(" Its raw values are in {}.", cuts.unit)).join("");
            let states = variable.states.join(", ");
            *text += &format!(
                "\n{}",
                comment("", &format!("{} ({states}) {role}.{unit}", variable.name))
            );
            let own = macros.claim(&variable.name);
            let start =
                question.query.binary_search(&index).ok().map(|_| macros.claim_under(&own, "at"));
            *text +=
                &macros.define(&own, &Constant::variable(&variable.name, index, &variable.states));
            if let Some(start) = &start {
                writeln!(text, "#define {start} {next}").unwrap();
                next += variable.states.len();
            }
            variables.push(own);
            starts.push(start);
        }
        for constant in &model.constants {
            let own = macros.claim(&constant.name);
            text += &format!("\n{}", macros.define(&own, constant));
        }
        Self { text: guarded(name, &text), inner, variables, starts }
    }
}

fn declarations(model: &Model) -> String {
    let members =
        model.scratch().members.iter().map(|member| format!("    {}\n", member.0)).join("");
    let mut types = format!(
        "\n{}\n/* Working memory. It needs no setting up, and keeps nothing between calls. */\n\
         typedef struct {{\n{members}}} model_scratch;\n",
        model.form.definition()
    );
    let mut job = "Finds the marginals, given the readings.";
    if let Some(size) = model.belief_size {
        let last = match model.remembered.len().next_multiple_of(2) {
            0 => String::new(),
            count => format!(
                "    uint16_t last[{count}]; /* readings that the next tick depends on */\n"
            ),
        };
        types += &BELIEF.replace("SIZE", &size.to_string()).replace("LAST", &last);
        job =
            "Moves the belief on by one tick with these readings, and finds that tick's marginals.";
    }
    let mut decide = String::new();
    if let Some([choice, functions]) = model.agenda.as_ref().map(Agenda::declarations) {
        (types, decide) = (types + &choice, functions);
        job = "Finds the marginals, given the readings. Those that an open decision affects are all 0.";
    }
    let scale = if model.is_integer { ", and 65536 is certainty" } else { "" };
    let about = format!(
        "{job} Each reading is a state, or MODEL_NO_READING. A variable's probabilities start at the \
         macro that ends in _AT{scale}. Returns 0, or a fault, which changes nothing but the scratch."
    );
    let observe = model.value_declarations();
    let functions = format!("\n{}{};\n{decide}{observe}\n", comment("", &about), model.signature());
    format!("{types}\n{}", with_c_linkage(&functions))
}
