//! Proving that no readings take a circuit's numbers out of range.
//!
//! An entry of a table is a sum of products, with a factor from each known table that it depends on.
//! So those tables' least entries bound it from below, unless it is zero. Centring each of them on 1
//! puts both halves of a float's range to use. Where that is not enough, a table is rescaled as the
//! code runs. Generated code has no wider form to fall back on, so a rescaled table must be sure to
//! fit: see [`Ranges::spread`], and where that is not enough, [`ratios`].

use std::collections::BTreeSet;

use itertools::Itertools;

use super::ratios;
use crate::bayes::planner::circuit::{Circuit, Numbers, Origin, Step};
use crate::bayes::planner::rounding::span;
use crate::math::{Limit, max};

/// The bits on each side of 1 in which a float is normal, less one for rounding.
const FLOAT_BITS: f64 = 125.0;
/// Straight-line code may add 32 entries before it multiplies them by a probability.
const HEADROOM: f64 = 4.0;

/// A table's entries, zeros aside, are at least 2^−`below`. They, and any sum of their products with
/// probabilities, are at most 2^`above`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub below: f64,
    pub above: f64,
}

impl Span {
    fn of(circuit: &Circuit, numbers: &Numbers) -> Self {
        let grows = !circuit.is_normalized && !numbers.owners.is_empty();
        let (growth, scale) =
            (if grows { bits(numbers.values.len()) } else { 0.0 }, numbers.exponent);
        Self { below: span(&numbers.values) - f64::from(scale), above: growth + f64::from(scale) }
    }

    fn times(self, other: Self) -> Self {
        Self { below: self.below + other.below, above: self.above + other.above }
    }

    pub fn width(self) -> f64 {
        self.below + self.above
    }

    fn fits_a_float(self) -> bool {
        self.below <= FLOAT_BITS && self.above <= FLOAT_BITS - HEADROOM
    }
}

fn bits(count: usize) -> f64 {
    span(&[count as f64])
}

fn known_spans(circuit: &Circuit) -> Vec<Span> {
    let of = |table| circuit.numbers(table).map(|numbers| Span::of(circuit, numbers));
    (0..circuit.tables.len()).map(|table| of(table).unwrap_or_default()).collect()
}

/// A span that holds every table, if none is rescaled.
pub fn widest(circuit: &Circuit) -> Span {
    let mut spans = known_spans(circuit);
    for step in circuit.steps() {
        if let Step::Product { out, operands: [left, right] } = *step {
            spans[out] = spans[left].times(spans[right]);
        }
    }
    let wider = |a: Span, b: Span| Span {
        below: a.below.at_least(b.below),
        above: a.above.at_least(b.above),
    };
    spans.into_iter().fold(Span::default(), wider)
}

/// The circuit, scaled so that floats hold every product, if there is a way.
pub fn in_floats(circuit: &Circuit) -> Option<Circuit> {
    let mut scaled = circuit.clone();
    if widest(circuit).fits_a_float() {
        return Some(scaled);
    }
    for (table, span) in scaled.tables.iter_mut().zip(known_spans(circuit)) {
        if let Origin::Known(numbers) = &mut table.origin {
            numbers.exponent = ((span.below - span.above) / 2.0).round() as i32;
        }
    }
    let (spans, count) = (known_spans(&scaled), circuit.tables.len());
    spans.iter().all(|span| span.fits_a_float()).then_some(())?;
    let rescaled = |ratios| {
        let (spreads, operands) =
            (spans.iter().map(|span| span.width()).collect(), vec![None; count]);
        let mut ranges = Ranges { circuit, spans: spans.clone(), spreads, ratios, operands };
        Some((ranges.with_rescaling(&circuit.forward)?, ranges.with_rescaling(&circuit.backward)?))
    };
    (scaled.forward, scaled.backward) =
        rescaled(vec![f64::INFINITY; count]).or_else(|| rescaled(ratios::greatest(circuit)?))?;
    Some(scaled)
}

struct Ranges<'a> {
    circuit: &'a Circuit,
    spans: Vec<Span>,
    /// For each table, the most bits between two entries that are not zero, in any one run.
    spreads: Vec<f64>,
    /// Another bound on that, as a ratio.
    ratios: Vec<f64>,
    /// What each computed table is the product of.
    operands: Vec<Option<[usize; 2]>>,
}

impl Ranges<'_> {
    /// Puts off each rescaling until a product needs it.
    fn with_rescaling(&mut self, steps: &[Step]) -> Option<Vec<Step>> {
        let mut all = Vec::with_capacity(steps.len());
        for &step in steps {
            if let Step::Product { out, operands: operands @ [left, right] } = step {
                let mut widest_first = operands;
                widest_first
                    .sort_by(|&a, &b| self.spans[b].width().total_cmp(&self.spans[a].width()));
                let mut candidates = widest_first.into_iter();
                while !self.spans[left].times(self.spans[right]).fits_a_float() {
                    all.extend(self.rescale(candidates.next()?));
                }
                let terms = self.circuit.combinations(&self.circuit.summed(out, operands));
                self.spans[out] = self.spans[left].times(self.spans[right]);
                self.spreads[out] = self.spreads[left] + self.spreads[right] + bits(terms);
                self.operands[out] = Some(operands);
            }
            all.push(step);
        }
        Some(all)
    }

    /// A step that centres a computed table on 1, if it would fit.
    fn rescale(&mut self, table: usize) -> Option<Step> {
        self.operands[table]?;
        let spread =
            self.spread(table).at_most(self.spreads[table]).at_most(self.spans[table].width());
        let spread = spread.at_most(span(&[self.ratios[table]]));
        let growth = 1.0 + bits(self.circuit.size(table));
        let exponent = ((spread - growth) / 2.0).round();
        let span = Span { below: spread - exponent, above: exponent + growth };
        span.fits_a_float().then(|| {
            (self.spans[table], self.spreads[table]) = (span, spread);
            Step::Rescale { table, exponent: exponent as i32 }
        })
    }

    /// The entries of a table are sums of the same terms, but for the factors that have its variables.
    /// So only those spread it, however unlikely the readings behind the others. A factor's zero can
    /// drop a term from one entry alone, and then its other variables count as the table's.
    fn spread(&self, table: usize) -> f64 {
        let (circuit, mut factors, mut waiting) = (self.circuit, Vec::new(), vec![table]);
        while let Some(next) = waiting.pop() {
            waiting.extend(self.operands[next].into_iter().flatten());
            factors.extend(circuit.numbers(next).filter(|n| !n.owners.is_empty()).map(|_| next));
        }
        let mut near = BTreeSet::from_iter(circuit.tables[table].scope.iter().copied());
        loop {
            let (before, mut spread) = (near.len(), 0.0);
            for &factor in &factors {
                let scope = &circuit.tables[factor].scope;
                let (own, others): (Vec<_>, Vec<_>) = scope.iter().partition(|v| near.contains(v));
                if !own.is_empty() {
                    let (bits, drops_terms) = self.spread_over(factor, &own, &others);
                    spread += bits;
                    near.extend(others.into_iter().filter(|_| drops_terms));
                }
            }
            if near.len() == before || spread > 2.0 * FLOAT_BITS {
                let terms: f64 = near.iter().map(|&v| bits(circuit.domains[v].len())).sum();
                let spread = spread + terms - bits(circuit.size(table));
                return if near.len() == before { spread } else { f64::INFINITY };
            }
        }
    }

    /// The most bits between a known table's entries as its `own` variables change and the `others`
    /// do not, zeros aside; and whether a zero is ever among entries that are not.
    fn spread_over(&self, table: usize, own: &[usize], others: &[usize]) -> (f64, bool) {
        let circuit = self.circuit;
        let [own, others] = [own, others].map(|variables| circuit.positions(variables, [table; 2]));
        let (mut ratio, mut is_mixed) = (1.0, false);
        for slice in
            circuit.numbers(table).iter().flat_map(|n| n.values.chunks(circuit.size(table)))
        {
            for [first, _] in &others {
                let values = || own.iter().map(|[position, _]| slice[first + position]);
                if let Some((least, most)) = values().filter(|&v| v > 0.0).minmax().into_option() {
                    ratio = max(ratio, most / least);
                    is_mixed |= values().contains(&0.0);
                }
            }
        }
        (span(&[ratio]), is_mixed)
    }
}
