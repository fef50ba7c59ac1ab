//! All that the generated files are written from.

use super::form::Form;
use super::layout::Layout;
use crate::Constant;
use crate::bayes::diagram::Agenda;
use crate::bayes::network::{Network, Variable};
use crate::bayes::planner::Question;
use crate::bayes::planner::circuit::Circuit;

/// A whole inference: a network's, or that of one kind of tick.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Its function's name.
    pub name: &'static str,
    pub circuit: Circuit,
    /// What comments call each variable of the network that was planned, and its parents. Those that
    /// take readings come first.
    pub families: Vec<(String, Vec<usize>)>,
}

#[derive(Clone, Debug)]
pub struct Model {
    /// For a monitor, its first slice.
    pub network: Network,
    pub question: Question,
    pub is_integer: bool,
    pub form: Form,
    pub passes: Vec<Pass>,
    /// The entries of a monitor's belief.
    pub belief_size: Option<usize>,
    /// The variables whose last readings it keeps. A later tick's pass has them right after its own.
    pub remembered: Vec<usize>,
    /// An influence diagram's, whose network and question are the two above.
    pub agenda: Option<Agenda>,
    /// What the header defines besides the variables.
    pub constants: Vec<Constant>,
    /// A step of more operations than this is a loop.
    pub straight_limit: u64,
}

/// The members of the scratch structure.
pub struct Scratch {
    /// Each one's declaration, and its bytes. All are aligned to four bytes, so none is padded.
    pub members: Vec<(String, usize)>,
}

impl Scratch {
    pub fn new(circuit: &Circuit, form: Form, cells: usize) -> Self {
        let numbers = |name: &str, count: usize| {
            (format!("model_number {name}[{count}];"), count * form.bytes())
        };
        let mut members = vec![numbers("cell", cells)];
        if !circuit.cutset.is_empty() {
            let totals: usize = circuit.marginals().map(|(table, _)| circuit.size(table)).sum();
            let cuts = circuit.cutset.len().next_multiple_of(2);
            members.extend([
                numbers("totals", totals.max(1) * form.sum_width()),
                ("model_number weight;".into(), form.bytes()),
                ("int32_t has_totals;".into(), 4),
                (format!("uint16_t cut[{cuts}];"), 2 * cuts),
            ]);
            if form == Form::Float {
                members.extend([("float fade;".into(), 4), ("int32_t power, unit;".into(), 8)]);
            }
        }
        Self { members }
    }

    pub fn bytes(&self) -> usize {
        self.members.iter().map(|member| member.1).sum()
    }
}

impl Model {
    pub fn layout(&self, pass: &Pass) -> Layout {
        Layout::new(&pass.circuit, self.form, self.straight_limit)
    }

    pub fn scratch(&self) -> Scratch {
        let each = self
            .passes
            .iter()
            .map(|pass| Scratch::new(&pass.circuit, self.form, self.layout(pass).cells));
        let mut scratch = each.max_by_key(Scratch::bytes).expect("there is a pass");
        scratch.members.extend(self.agenda.iter().flat_map(Agenda::scratch_members));
        scratch
    }

    /// The variables that the user knows of. Those that a diagram adds come after them.
    pub fn own_variables(&self) -> &[Variable] {
        let all = self.network.variables();
        self.agenda.as_ref().map_or(all, |agenda| &all[..agenda.timings.len()])
    }

    /// The bytes of a monitor's belief, with the word that says whether it has begun, and the last readings.
    pub fn belief_bytes(&self) -> usize {
        let last = 2 * self.remembered.len().next_multiple_of(2);
        self.belief_size.map_or(0, |size| size * self.form.bytes() + 4 + last)
    }

    pub fn memory_bytes(&self) -> usize {
        self.scratch().bytes() + self.belief_bytes()
    }

    /// The most in one call.
    pub fn operations(&self) -> u64 {
        let runs = self.agenda.as_ref().map_or(1, |agenda| (agenda.branches() as u64).max(1));
        let each = self.passes.iter().map(|pass| pass.circuit.total_operations());
        each.max().unwrap_or(0).saturating_mul(runs)
    }

    /// The C type of a marginal.
    pub fn probability(&self) -> &'static str {
        if self.is_integer { "uint32_t" } else { "float" }
    }

    /// The main function's declaration, with no ending.
    pub fn signature(&self) -> String {
        let start = match self.belief_size {
            Some(_) => "model_advance(model_belief *belief,\n    ",
            None => "model_infer(",
        };
        format!(
            "int32_t {start}const uint16_t readings[MODEL_VARIABLES], model_scratch *scratch,\n    {} marginals[MODEL_MARGINALS])",
            self.probability()
        )
    }
}
