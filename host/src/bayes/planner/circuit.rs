//! A plan as plain tables and products, with no layout yet, for back ends that write source code.

/// What picks one slice of a constant table as the plan runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    /// The reading of a variable that always has one.
    Observed(usize),
    /// A variable's reading, with −1 for none.
    Optional(usize),
    /// The same, but with minus its number of states for none.
    WideOptional(usize),
    /// The current index of the conditioned variable at this place in the cutset.
    Cut(usize),
}

/// Numbers that are known in advance.
#[derive(Clone, Debug, Default)]
pub struct Numbers {
    /// None exceeds 1.
    pub values: Vec<f64>,
    /// They are used times 2 to this power.
    pub exponent: i32,
    /// The slice in use starts here, plus each selector times its stride.
    pub first: usize,
    pub selectors: Vec<(Selector, isize)>,
    /// The variables whose tables were multiplied into this one. With none, it has only 0s and 1s.
    pub owners: Vec<usize>,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Known(Numbers),
    /// The joint table that the caller gives.
    Given,
    /// A step writes it.
    Computed,
}

#[derive(Clone, Debug)]
pub struct Table {
    /// The last variable changes fastest. The links of a gate's chain are numbered after the
    /// network's own variables.
    pub scope: Vec<usize>,
    pub origin: Origin,
}

/// Tables are given by index.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Multiplies two tables, and sums over the variables that `out` lacks.
    Product { out: usize, operands: [usize; 2] },
    /// Multiplies a table by a power of two, which brings its largest entry to this exponent.
    Rescale { table: usize, exponent: i32 },
    /// The table is in proportion to the variable's marginal.
    Marginal { table: usize, variable: usize },
    /// The table is in proportion to the question's joint, and in its order. No step follows.
    Joint { table: usize },
}

impl Step {
    /// The tables that must have been written before it.
    pub fn inputs(&self) -> &[usize] {
        match self {
            Self::Product { operands, .. } => operands,
            Self::Rescale { table, .. } | Self::Marginal { table, .. } | Self::Joint { table } => {
                std::slice::from_ref(table)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Circuit {
    pub tables: Vec<Table>,
    /// These steps lead to `evidence`, whose one entry is in proportion to P(readings).
    pub forward: Vec<Step>,
    pub evidence: usize,
    /// These give the answers, if that is not zero.
    pub backward: Vec<Step>,
    /// Each variable's possible states, which are all that its tables have entries for.
    pub domains: Vec<Vec<usize>>,
    /// The network's variable that each variable is, or is a link of.
    pub owners: Vec<usize>,
    /// The steps run once for each combination of these variables' states.
    pub cutset: Vec<usize>,
    /// Whether the tables are conditional distributions, so that no sum of products exceeds 1.
    pub is_normalized: bool,
}

impl Circuit {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.forward.iter().chain(&self.backward)
    }

    /// The table and the variable of each marginal, in the order of the steps.
    pub fn marginals(&self) -> impl Iterator<Item = (usize, usize)> {
        self.backward.iter().filter_map(|step| match *step {
            Step::Marginal { table, variable } => Some((table, variable)),
            _ => None,
        })
    }

    /// The combinations of these variables' possible states.
    pub fn combinations(&self, variables: &[usize]) -> usize {
        variables.iter().map(|&variable| self.domains[variable].len()).product()
    }

    /// A table's entries, or those of one slice of it.
    pub fn size(&self, table: usize) -> usize {
        self.combinations(&self.tables[table].scope)
    }

    pub fn numbers(&self, table: usize) -> Option<&Numbers> {
        match &self.tables[table].origin {
            Origin::Known(numbers) => Some(numbers),
            _ => None,
        }
    }

    /// In a table, the distance from one of a variable's states to the next, or 0 if it is not there.
    pub fn stride(&self, table: usize, variable: usize) -> usize {
        let scope = &self.tables[table].scope;
        let place = scope.iter().position(|&other| other == variable);
        place.map_or(0, |place| self.combinations(&scope[place + 1..]))
    }

    /// The variables that a product sums over.
    pub fn summed(&self, out: usize, operands: [usize; 2]) -> Vec<usize> {
        let [left, right] = operands.map(|table| &self.tables[table].scope);
        let both = left.iter().chain(right.iter().filter(|variable| !left.contains(variable)));
        both.copied().filter(|variable| !self.tables[out].scope.contains(variable)).collect()
    }

    /// For each combination of these variables' states, its position in each operand.
    pub fn positions(&self, variables: &[usize], operands: [usize; 2]) -> Vec<[usize; 2]> {
        variables.iter().fold(vec![[0, 0]], |positions, &variable| {
            let [left, right] = operands.map(|table| self.stride(table, variable));
            let states = 0..self.domains[variable].len();
            let within = |[a, b]: [usize; 2]| {
                states.clone().map(move |state| [a + state * left, b + state * right])
            };
            positions.into_iter().flat_map(within).collect()
        })
    }

    /// A step's multiply-adds, or for any but a product, two for each entry.
    pub fn operations(&self, step: &Step) -> u64 {
        match *step {
            Step::Product { out, operands } => {
                self.size(out) as u64 * self.combinations(&self.summed(out, operands)) as u64
            }
            _ => 2 * self.size(step.inputs()[0]) as u64,
        }
    }

    /// Those of all the steps, for every combination of the cutset.
    pub fn total_operations(&self) -> u64 {
        let once: u64 = self.steps().map(|step| self.operations(step)).sum();
        once.saturating_mul(self.combinations(&self.cutset) as u64)
    }
}
