//! Ordering each tick's steps for the frontier algorithm, and the image that holds them.

use itertools::Itertools;
use surmise::Real;
use surmise::bayes::dynamic::DynamicView;
use surmise::bayes::dynamic::internal::{Axis, HANDLE_WORDS, MAX_AXES, Step, VERSION};
use surmise::bayes::internal::WIDE_COST;
use surmise::internal::image::{Kind, checksum};
use surmise::internal::words_for;

use super::slices::Dynamic;
use crate::bayes::integer::with_filter_error;
use crate::input::{TimeUnit, narrow_probability};
use crate::{CompileOptions, Compiled, Constant, Contents, Error, Result};

/// The most entries in the belief, and in all of one tick's frontiers.
const LARGEST_BELIEF: usize = 1 << 20;
const MOST_CELLS: usize = 1 << 25;

/// Variables are numbered as in [`Dynamic::both`].
struct Writer<'a> {
    model: &'a Dynamic,
    steps: Vec<Step>,
    axes: Vec<Axis>,
    /// Where each variable's table starts.
    tables: Vec<u32>,
}

impl Writer<'_> {
    fn size(&self, scope: &[usize]) -> f64 {
        scope.iter().map(|&variable| self.model.both.states(variable) as f64).product()
    }

    /// A variable's stride in a table whose last variable changes fastest, or 0 if it is not there.
    fn stride(&self, scope: &[usize], variable: usize) -> u32 {
        let place = scope.iter().position(|&other| other == variable);
        place.map_or(0, |place| self.size(&scope[place + 1..]) as u32)
    }

    /// Adds the steps for the slice that starts at `first`, and gives their work. Each step brings
    /// in the variable that leaves the smallest frontier.
    fn add_program(&mut self, first: usize, persistent: &[usize]) -> Result<u64> {
        let (model, variables) = (self.model, self.model.both.variables());
        let mut waiting: Vec<_> = (first..first + model.count()).collect();
        let mut is_known: Vec<_> = (0..variables.len()).map(|variable| variable < first).collect();
        // Children still to come, and one more for staying in the belief.
        let mut uses = vec![0; variables.len()];
        for &parent in waiting.iter().flat_map(|&child| &variables[child].parents) {
            uses[parent] += 1;
        }
        persistent.iter().for_each(|&variable| uses[first + variable] += 1);
        let mut frontier = if first == 0 { Vec::new() } else { persistent.to_vec() };
        frontier.retain(|&variable| model.both.states(variable) > 1);

        let (mut work, mut cells) = (0.0, 0.0);
        while !waiting.is_empty() {
            let after = |variable: usize| {
                let is_parent =
                    |other: &usize| usize::from(variables[variable].parents.contains(other));
                let mut kept = frontier.clone();
                kept.retain(|other| uses[*other] > is_parent(other));
                if uses[variable] > 0 && model.both.states(variable) > 1 {
                    kept.push(variable);
                }
                kept.sort_unstable();
                kept
            };
            let is_ready = |&&variable: &&usize| {
                variables[variable].parents.iter().all(|&parent| is_known[parent])
            };
            let options =
                waiting.iter().filter(is_ready).map(|&variable| (variable, after(variable)));
            let best = options.min_by(|a, b| self.size(&a.1).total_cmp(&self.size(&b.1)));
            let (variable, next) =
                best.ok_or_else(|| Error::new("model", "the arcs form a cycle"))?;
            cells += self.size(&next);
            if cells > MOST_CELLS as f64 || next.len() > MAX_AXES {
                return Err(model.too_large("the tables of one tick", cells, MOST_CELLS));
            }
            let family = [&variables[variable].parents[..], &[variable]].concat();
            for &old in frontier.iter().rev() {
                let size = model.both.states(old) as u32;
                let (table_stride, stride) = (self.stride(&family, old), self.stride(&next, old));
                self.axes.push(Axis { size, table_stride, stride });
            }
            self.steps.push(Step {
                variable: (variable - first) as u32,
                first_number: self.tables[variable],
                stride: self.stride(&next, variable),
                size: self.size(&next) as u32,
                axes_end: self.axes.len() as u32,
            });
            work += (3.0 * self.size(&frontier) + 2.0) * self.size(&[variable]) + self.size(&next);
            variables[variable].parents.iter().for_each(|&parent| uses[parent] -= 1);
            waiting.retain(|&other| other != variable);
            (is_known[variable], frontier) = (true, next);
        }
        Ok((work + 2.0 * self.size(&frontier)) as u64 * u64::from(WIDE_COST))
    }
}

impl Dynamic {
    /// The entries in the joint belief, unless they are too many.
    pub(in crate::bayes) fn belief_size(&self) -> Result<usize> {
        let size: f64 = self.persistent().iter().map(|&v| self.first.states(v) as f64).product();
        if size > LARGEST_BELIEF as f64 {
            return Err(self.too_large("its joint belief", size, LARGEST_BELIEF));
        }
        Ok(size as usize)
    }

    /// What a monitor's header defines besides its variables.
    pub(in crate::bayes) fn constants(&self) -> Result<Vec<Constant>> {
        let mut constants = vec![Constant::number("belief_size", self.belief_size()?)];
        if let Some(tick) = self.first.tick().filter(|tick| tick.unit == TimeUnit::Seconds) {
            let microseconds = (tick.length * 1e6).round() as usize;
            constants.push(Constant::number("tick_microseconds", microseconds));
        }
        Ok(constants)
    }

    /// The structure and numbers for [`DynamicView::from_parts`], and the most work in a tick.
    pub fn parts<T: Real>(&self) -> Result<(Vec<u32>, Vec<T>, u64)> {
        self.both.require_normalized("filtering")?;
        let mut writer =
            Writer { model: self, steps: Vec::new(), axes: Vec::new(), tables: Vec::new() };
        let persistent = self.persistent();
        let belief_size = self.belief_size()?;
        let (mut numbers, variables) = (Vec::new(), self.both.variables());
        for (index, variable) in variables.iter().enumerate() {
            // A sensor usually has the same table in both slices.
            let twin = index.checked_sub(self.count()).filter(|&twin| {
                variables[twin].gate == variable.gate && variables[twin].numbers == variable.numbers
            });
            writer.tables.push(twin.map_or(numbers.len() as u32, |twin| writer.tables[twin]));
            for probability in if twin.is_some() { Vec::new() } else { self.both.table(index)? } {
                numbers.push(narrow_probability(probability.min(1.0), || variable.name.clone())?);
            }
        }
        let work =
            writer.add_program(0, &persistent)?.max(writer.add_program(self.count(), &persistent)?);

        let persistent_id =
            checksum(&persistent.iter().map(|&variable| variable as u32).collect::<Vec<_>>());
        let mut structure =
            vec![self.count() as u32, belief_size as u32, writer.axes.len() as u32, persistent_id];
        let mut end = 0;
        for variable in 0..self.count() {
            end += self.first.states(variable) as u32;
            structure.push(end);
        }
        structure.extend(bytemuck::cast_slice::<_, u32>(&writer.steps));
        structure.extend(bytemuck::cast_slice::<_, u32>(&writer.axes));
        Ok((structure, numbers, work))
    }

    /// The image for `surmise_filter`. Any variable may have a reading, and any may be asked about.
    pub fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        let flags = ["method", "observed", "optional", "query", "integer"];
        options.allow_only("a two-slice network", &flags)?;
        for name in [&options.observed, &options.optional, &options.query].into_iter().flatten() {
            self.first.find(name)?;
        }
        let (structure, numbers, work) = self.parts::<f32>()?;
        let view = DynamicView::from_parts(&structure, &numbers)?;
        let words = HANDLE_WORDS + view.memory_words() + words_for::<u32>(self.first.value_words());
        let plain = self.first.contents(&structure, &numbers, words, work);
        let mut contents = Contents { kind: Kind::Dynamic, version: VERSION, ..plain };
        contents.constants.extend(self.constants()?);
        let compiled = Compiled::new(contents, options)?.with_fact("method", "dynamic");
        let compiled = compiled.with_fact("persistent", self.persistent_names().collect_vec());
        let compiled = compiled.with_fact("belief_size", view.belief_size());
        Ok(if options.integer { with_filter_error(compiled, self.count()) } else { compiled })
    }
}
