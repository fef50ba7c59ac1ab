//! The generated source file: helpers, tables, kernels, each pass's functions, and the entry point.

use itertools::Itertools;

use super::flash::Item;
use super::form::Form;
use super::header::Header;
use super::model::{Model, Pass};
use super::steps::{Shared, Steps, Stored};
use super::tables;
use crate::Result;
use crate::bayes::planner::Question;
use crate::bayes::planner::circuit::Circuit;
use crate::output::c_code::{Helpers, Standalone, comment, identifiers, named, opening, wrapped};

/// A function takes those of these that it uses.
const PARAMETERS: [(&str, &str); 5] = [
    ("belief", "model_belief *"),
    ("readings", "const uint16_t *"),
    ("scratch", "model_scratch *"),
    ("cell", "number *"),
    ("marginals", "probability *"),
];
/// So many marginals are finished by one function.
const ENDINGS_IN_A_PART: usize = 32;

const GUIDE: &str = "Each step below multiplies two tables, and sums over the variables that are no \
    longer needed. [A, B] is a table with an entry for each state of A and of B, in which B changes \
    fastest. States that can never occur are left out. The forward steps find how likely the readings \
    are, and the backward ones find the marginals. A factor common to a whole table cancels.";

const ONE_RUN: &str = "$forward
    if (is_zero(&$evidence)) return MODEL_IMPOSSIBLE_EVIDENCE;
$backward
";

const MANY_RUNS: &str = "    scratch->has_totals = 0;
    do {
$power
$forward
        if (!is_zero(&$evidence)) {
            weigh(scratch, &$evidence);
$backward
            scratch->has_totals = 1;
        }
    } while ($turns);
    if (!scratch->has_totals) return MODEL_IMPOSSIBLE_EVIDENCE;
";

const INFER: &str = "
{
    if (!readings || !scratch || !marginals) return MODEL_NULL_POINTER;
    number *const cell = scratch->cell;
    const int32_t status = $check;
    return status != 0 ? status : $run;
}
";

const ADVANCE: &str = "
{
    if (!belief || !readings || !scratch || !marginals) return MODEL_NULL_POINTER;
    number *const cell = scratch->cell;
    int32_t status = $check;
    if (status != 0) return status;
$check_last
    status = belief->has_begun ? $later
                               : $first;
    if (status != 0) return status;
$keep_last
    belief->has_begun = 1;
    return 0;
}
";

struct Source<'a> {
    model: &'a Model,
    name: &'a str,
    header: Header,
    shared: Shared<'a>,
    kernels: String,
    functions: String,
}

impl<'a> Source<'a> {
    fn new(model: &'a Model, name: &'a str) -> Self {
        let (header, (shared, kernels, functions)) = (Header::new(model, name), Default::default());
        let mut source = Self { model, name, header, shared, kernels, functions };
        let calls = model.passes.iter().map(|pass| source.add_pass(pass)).collect_vec();
        source.add_entry(&calls);
        for (number, shape) in (1..).zip(&source.shared.kernels) {
            let name = format!("product_{number}");
            source.kernels += &(shape.write(&name, model.form, &mut source.shared.tally) + "\n");
        }
        source
    }

    /// Adds a function, and gives the call of it.
    fn add_function(&mut self, start: &str, name: &str, body: &str) -> String {
        let words = identifiers(body).collect_vec();
        let used = PARAMETERS.iter().filter(|parameter| words.contains(&parameter.0)).collect_vec();
        let list =
            used.iter().map(|(own, kind)| format!("{}{own}", named(kind, self.name))).join(",\n");
        let head = format!("{start} {name}({})", if used.is_empty() { "void" } else { &list });
        self.functions += &format!("{}{{\n{body}}}\n\n", wrapped("", "    ", head.lines()));
        self.shared.tally.add(Item::Function, 1);
        format!("{name}({})", used.iter().map(|parameter| parameter.0).join(", "))
    }

    fn add_pass(&mut self, pass: &'a Pass) -> String {
        let (circuit, layout) = (&pass.circuit, self.model.layout(pass));
        let mut steps = Steps::new(self.model, pass, &self.header, &layout, &mut self.shared);
        let forward = layout.forward.iter().map(|part| steps.write(part, true)).collect_vec();
        let backward = layout.backward.iter().map(|part| steps.write(part, false)).collect_vec();
        let endings =
            steps.endings().chunks(ENDINGS_IN_A_PART).map(|chunk| chunk.concat()).collect_vec();
        let evidence = steps.computed(circuit.evidence, 0);

        let depth = usize::from(!circuit.cutset.is_empty());
        let forward = self.add_parts(pass, "forward", &forward, 1 + depth);
        let backward = self.add_parts(pass, "backward", &backward, 1 + 2 * depth);
        let endings = self.add_parts(pass, "ending", &endings, 1);
        let frame = if circuit.cutset.is_empty() {
            named(ONE_RUN, self.name)
        } else {
            self.many_runs(pass)
        };
        let runs = frame
            .replace("$evidence", &evidence)
            .replace("$forward\n", &forward)
            .replace("$backward\n", &backward);
        let about = pass.describe_cutset().map_or(String::new(), |text| comment("    ", &text));
        let body = format!("{about}{runs}{endings}    return 0;\n");
        self.add_function("static int32_t", pass.name, &body)
    }

    /// Adds a function for each body, and gives their calls, indented so many times.
    fn add_parts(&mut self, pass: &Pass, stage: &str, bodies: &[String], depth: usize) -> String {
        let (tick, indent) =
            (pass.name.strip_suffix("tick").unwrap_or_default(), "    ".repeat(depth));
        let call = |(number, body): (usize, &String)| {
            let name = format!("{tick}{stage}_{number}");
            format!("{indent}{};\n", self.add_function("STRAIGHT static void", &name, body))
        };
        (1..).zip(bodies).map(call).collect()
    }

    fn many_runs(&mut self, pass: &Pass) -> String {
        let Circuit { cutset, domains, .. } = &pass.circuit;
        self.shared.tally.add(Item::Cut, cutset.len());
        let (mut starts, mut turns) = (String::new(), Vec::new());
        for (place, &variable) in cutset.iter().enumerate() {
            starts += &format!("    scratch->cut[{place}] = 0;\n");
            turns.push(format!("turn(&scratch->cut[{place}], {})", domains[variable].len()));
        }
        let power =
            if self.model.form == Form::Float { "        scratch->power = 0;\n" } else { "" };
        let frame = named(MANY_RUNS, self.name).replace("$power\n", power);
        starts + &frame.replace("$turns", &turns.join(" ||\n             "))
    }

    /// Adds a function that says whether the readings are valid, without `check`'s loop.
    fn add_quick_check(&mut self) -> String {
        let (question, none) = (&self.model.question, named("MODEL_NO_READING", self.name));
        let (mut tests, mut hidden) = (Vec::new(), Vec::new());
        for (variable, own) in self.header.variables.iter().enumerate() {
            let (reading, states) =
                (format!("readings[{own}]"), self.model.network.states(variable));
            if question.observed.contains(&variable) {
                tests.push(format!("{reading} < {states}"));
            } else if question.optional.contains(&variable) {
                tests.push(format!("(uint16_t)({reading} + 1u) <= {states}"));
            } else {
                hidden.push(reading);
            }
        }
        self.shared.tally.add(Item::Test, tests.len() + hidden.len() / 2);
        if !hidden.is_empty() {
            tests.push(format!("({}) == {none}", hidden.join(" &\n")));
        }
        let body = wrapped("    return ", "           ", (tests.join(" &&\n") + ";").lines());
        self.add_function("static int", "are_valid", &body)
    }

    fn add_entry(&mut self, calls: &[String]) {
        let entry = match &self.model.agenda {
            Some(agenda) => {
                self.shared.tally.add(Item::Byte, agenda.search_bytes());
                agenda.entry_points(self.model, &self.header, &calls[0], self.name)
            }
            None => self.marginals_entry(calls),
        };
        self.functions += &entry;
        let (functions, calls) = self.model.value_functions(&self.header.variables, self.name);
        self.functions += &functions;
        self.shared.tally.add(Item::Call, calls);
        self.shared.tally.add(Item::Function, 1);
    }

    /// The one public function of a network or a monitor.
    fn marginals_entry(&mut self, calls: &[String]) -> String {
        let Question { optional, .. } = &self.model.question;
        let is_general =
            (0..self.header.variables.len()).all(|variable| optional.contains(&variable));
        let check = match self.model.straight_limit {
            0 => "check(readings)".into(),
            _ if is_general => self.add_quick_check() + " ? 0 : MODEL_OUT_OF_RANGE",
            _ => self.add_quick_check() + " ? 0 : check(readings)",
        };
        let body = match calls {
            [first, later] => ADVANCE.replace("$first", first).replace("$later", later),
            _ => INFER.replace("$run", &calls[0]),
        };
        let (mut check_last, mut keep_last) = (String::new(), String::new());
        for (place, &variable) in self.model.remembered.iter().enumerate() {
            let (last, states) =
                (format!("belief->last[{place}]"), self.model.network.states(variable));
            let fault = named("MODEL_OUT_OF_RANGE", self.name);
            check_last += &format!("    if ({last} >= {states}) return {fault};\n");
            keep_last += &format!("    {last} = readings[{}];\n", self.header.variables[variable]);
            self.shared.tally.add(Item::Byte, 20);
        }
        let entry = named(&(self.model.signature() + &body), self.name);
        let entry = entry.replace("$check_last\n", &check_last).replace("$keep_last\n", &keep_last);
        entry.replace("$check", &named(&check, self.name))
    }

    fn helpers(&self) -> Helpers {
        let answers = match self.model.is_integer {
            true => include_str!("c/integer_answers.c"),
            false => include_str!("c/float_answers.c"),
        };
        let mut helpers = Helpers::default();
        let (common, derived) = (include_str!("c/common.c"), include_str!("c/derived.c"));
        for file in [self.model.form.helpers(), answers, common, derived] {
            helpers.read(&named(file, self.name));
        }
        tables::define_for_helpers(self.model, &mut helpers);
        helpers
    }
}

impl Model {
    /// About the flash that the compiled code takes.
    pub fn flash_bytes(&self) -> usize {
        let source = Source::new(self, "model");
        let helper_bytes = source.helpers().needed_by(&(source.kernels + &source.functions)).1;
        let Shared { tables, mut tally, .. } = source.shared;
        let entries: usize = tables.iter().map(|table| table.numbers.values.len()).sum();
        tally.add(Item::Byte, helper_bytes + entries * self.form.stored_bytes());
        tally.bytes(self.form)
    }
}

impl Standalone for Model {
    fn files(&self, name: &str) -> Result<[String; 2]> {
        let (opening, source) = (opening(name)?, Source::new(self, name));
        let table = |(n, Stored { numbers, about, row, is_shared }): (usize, &Stored)| {
            let scale = if numbers.exponent == 0 {
                String::new()
            } else {
                format!(", times 2^{}", numbers.exponent)
            };
            let shared = if *is_shared { " Others have the same numbers." } else { "" };
            tables::probabilities(
                &format!("table_{n}"),
                &format!("{about}{scale}.{shared}"),
                numbers,
                *row,
                self.form,
            ) + "\n"
        };
        let tables: String = (1..).zip(&source.shared.tables).map(table).collect();
        let code =
            format!("{tables}{}{}\n{}", source.kernels, comment("", GUIDE), source.functions);
        // On an AVR, the first brings the header that the rest read flash with.
        let helpers = source.helpers().needed_by(&format!("STORED {code}")).0;
        let Header { text: header, inner, .. } = source.header;
        let inner = if inner.is_empty() { inner } else { inner[1..].to_owned() + "\n" };
        Ok([opening + &inner + &helpers + &code, header])
    }
}
