//! Exact answers for small models: value iteration over all beliefs by incremental pruning
//! (Cassandra, Littman and Zhang 1997), and the full tree of beliefs for a short horizon.

use microlp::{ComparisonOp, OptimizationDirection, Problem};
use rustc_hash::FxHashMap;

use super::model::{dot, sparse};
use super::{Bounds, Limit, Pomdp, Sparse, Vector, point_based};
use crate::{Error, Result};

/// The deepest tree, which also bounds the recursion.
const DEEPEST: u32 = 200;
/// The most belief entries remembered in a tree, and values in a sum of two sets of vectors.
const MOST_ENTRIES: usize = 20_000_000;
/// The least margin, beside the values, that the linear programs can resolve.
const RESOLUTION: f64 = 1e-10;

fn too_long() -> Error {
    let cause = "the exact answer was not reached; shorten --horizon, raise --time-limit, or solve \
                 for an infinite horizon with --method point";
    Error::new("limit", cause)
}

/// The best first action and the optimal value of the start belief over `steps`, by visiting
/// every belief that can be reached.
pub fn expand(model: &Pomdp, steps: u32, limit: &mut Limit) -> Result<(usize, Bounds)> {
    if steps > DEEPEST {
        return Err(too_long());
    }
    let mut tree = Tree { model, limit, known: FxHashMap::default(), entries: 0 };
    let (action, value) = tree.best(&sparse(&model.start), steps).ok_or_else(too_long)?;
    let slack = model.slack(steps.into());
    Ok((action, Bounds { lower: value - slack, upper: value + slack, vectors: Vec::new() }))
}

/// The steps left and the belief, rounded to 2⁻⁴⁷.
type Key = (u32, Vec<(u32, u64)>);

struct Tree<'a> {
    model: &'a Pomdp,
    limit: &'a mut Limit,
    known: FxHashMap<Key, (usize, f64)>,
    entries: usize,
}

impl Tree<'_> {
    fn best(&mut self, belief: &Sparse, steps: u32) -> Option<(usize, f64)> {
        let model = self.model;
        let rounded =
            |&(state, mass): &(u32, f64)| (state, (mass * (1u64 << 47) as f64).round() as u64);
        let key = (steps > 1).then(|| (steps, belief.iter().map(rounded).collect()));
        if let Some(&known) = key.as_ref().and_then(|key| self.known.get(key)) {
            return Some(known);
        }
        self.limit.spend(model.actions.len() * belief.len());
        let mut best = (0, f64::NEG_INFINITY);
        for action in 0..model.actions.len() {
            let mut value = dot(belief, model.rows(&model.rewards, action));
            if steps > 1 {
                for branch in model.prospect(belief, action).branches {
                    value += model.discount
                        * branch.probability
                        * self.best(&branch.belief, steps - 1)?.1;
                }
            }
            best = if value > best.1 { (action, value) } else { best };
        }
        if let Some(key) = key {
            (!self.limit.is_reached()).then_some(())?;
            if self.entries < MOST_ENTRIES {
                self.entries += belief.len() + 4;
                self.known.insert(key, best);
            }
        }
        Some(best)
    }
}

/// Backs up the whole value function: `steps` times from zero, or with no horizon, from a rough
/// solution until the Bellman residual certifies `tolerance` or the limit is reached.
pub fn value_iteration(
    model: &Pomdp,
    steps: Option<u32>,
    tolerance: f64,
    limit: &mut Limit,
) -> Result<Bounds> {
    let horizon = steps.map_or_else(|| model.effective_horizon(), |steps| Ok(steps.into()))?;
    let (low, high) = model.reward_range();
    let scale = (low.abs().max(high.abs()) * horizon).max(f64::MIN_POSITIVE);
    // Each of a backup's prunings can lose the margin.
    let prunings = 2.0 * model.observations.len() as f64 + 1.0;
    let margin = if steps.is_some() { 0.0 } else { tolerance / (8.0 * horizon * prunings) };
    let mut pruner = Pruner { scale, margin: margin.max(RESOLUTION * scale), limit };
    let (start, loss) = (sparse(&model.start), prunings * pruner.margin * horizon);
    let bounds = |vectors: Vec<Vector>, above: f64| {
        let value =
            vectors.iter().map(|v| dot(&start, &v.values)).fold(f64::NEG_INFINITY, f64::max);
        let slack = model.slack(horizon);
        Bounds { lower: value - slack, upper: value + above + loss + slack, vectors }
    };

    if let Some(steps) = steps {
        let mut vectors = vec![Vector { action: 0, values: vec![0.0; model.states.len()] }];
        for _ in 0..steps {
            vectors = pruner.back_up(model, &vectors).ok_or_else(too_long)?;
        }
        return Ok(bounds(vectors, 0.0));
    }
    let rough = point_based(model, tolerance / horizon, 0, &mut pruner.limit.part(0.1))?;
    let mut vectors = pruner.prune(rough.vectors).ok_or_else(too_long)?;
    let mut answer = None;
    while let Some(next) = pruner.back_up(model, &vectors) {
        let gains: Option<Vec<_>> =
            next.iter().map(|v| Some(pruner.advantage(v, &vectors)?.0)).collect();
        let Some(gains) = gains else { break };
        let residual = gains.into_iter().fold(0.0, f64::max);
        let found = answer.insert(bounds(next.clone(), residual * (horizon - 1.0)));
        if found.upper - found.lower <= tolerance || residual <= pruner.margin {
            break;
        }
        vectors = next;
    }
    answer.ok_or_else(too_long)
}

/// Its methods give `None` once the limit is reached.
struct Pruner<'a> {
    scale: f64,
    margin: f64,
    limit: &'a mut Limit,
}

impl Pruner<'_> {
    fn back_up(&mut self, model: &Pomdp, vectors: &[Vector]) -> Option<Vec<Vector>> {
        let mut all = Vec::new();
        for action in 0..model.actions.len() {
            let rewards = model.rows(&model.rewards, action);
            let mut sums = vec![Vector { action, values: rewards.to_vec() }];
            for observation in 0..model.observations.len() {
                let project = |vector: &Vector| {
                    let later = |seen, state: usize| {
                        if seen == observation { vector.values[state] } else { 0.0 }
                    };
                    let values = model.back_up(action, later).into_iter().zip(rewards);
                    Vector {
                        action,
                        values: values.map(|(value, reward)| value - reward).collect(),
                    }
                };
                let terms = self.prune(vectors.iter().map(project).collect())?;
                (sums.len() * terms.len() * rewards.len() <= MOST_ENTRIES).then_some(())?;
                let add = |sum: &Vector, term: &Vector| {
                    let values = sum.values.iter().zip(&term.values).map(|(a, b)| a + b).collect();
                    Vector { action, values }
                };
                let crossed =
                    sums.iter().flat_map(|sum| terms.iter().map(|term| add(sum, term))).collect();
                // Adding one vector to every other leaves them all useful.
                sums =
                    if sums.len().min(terms.len()) == 1 { crossed } else { self.prune(crossed)? };
            }
            all.extend(sums);
        }
        self.prune(all)
    }

    /// Lark's filter: keeps the vectors that are the best at some belief.
    fn prune(&mut self, mut candidates: Vec<Vector>) -> Option<Vec<Vector>> {
        let mut kept = Vec::new();
        while let Some(candidate) = candidates.last() {
            let covers = |other: &Vector| {
                other.values.iter().zip(&candidate.values).all(|(a, b)| a + self.margin >= *b)
            };
            let (gain, belief) = if kept.iter().any(covers) {
                (0.0, Vec::new())
            } else {
                self.advantage(candidate, &kept)?
            };
            if gain <= self.margin {
                candidates.pop();
                continue;
            }
            let values = candidates.iter().map(|vector| dot(&belief, &vector.values)).enumerate();
            let best = values.max_by(|a, b| a.1.total_cmp(&b.1))?.0;
            kept.push(candidates.swap_remove(best));
        }
        Some(kept)
    }

    /// The most by which `vector` beats all `others`, and the belief at which it does.
    fn advantage(&mut self, vector: &Vector, others: &[Vector]) -> Option<(f64, Sparse)> {
        let states = vector.values.len();
        self.limit.spend(1_000 + 100 * states * others.len());
        (!self.limit.is_reached()).then_some(())?;
        if others.is_empty() {
            return Some((f64::INFINITY, sparse(&vec![1.0 / states as f64; states])));
        }
        // The library's tolerance is 1e-7, and absolute.
        let unit = 1e-4 * self.scale;
        let mut problem = Problem::new(OptimizationDirection::Maximize);
        let gain = problem.add_var(1.0, (f64::NEG_INFINITY, f64::INFINITY));
        let masses: Vec<_> = (0..states).map(|_| problem.add_var(0.0, (0.0, 1.0))).collect();
        problem.add_constraint(masses.iter().map(|&mass| (mass, 1.0)), ComparisonOp::Eq, 1.0);
        for other in others {
            let leads = vector.values.iter().zip(&other.values).map(|(a, b)| (a - b) / unit);
            let terms = masses.iter().copied().zip(leads).filter(|term| term.1.abs() > 1e-9);
            problem.add_constraint(terms.chain([(gain, -1.0)]), ComparisonOp::Ge, 0.0);
        }
        match problem.solve().ok().and_then(|outcome| outcome.into_solution().ok()) {
            Some(solution) => {
                let belief: Vec<_> = masses.iter().map(|&mass| solution.var_value(mass)).collect();
                Some((unit * solution.objective(), sparse(&belief)))
            }
            // The lead over any one other vector is a safe overestimate.
            None => {
                let lead = |other: &Vector| {
                    let leads = vector.values.iter().zip(&other.values).map(|(a, b)| a - b);
                    leads.fold(f64::NEG_INFINITY, f64::max)
                };
                Some((others.iter().map(lead).fold(f64::INFINITY, f64::min), Vec::new()))
            }
        }
    }
}
