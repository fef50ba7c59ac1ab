//! From a tree to a list of products, with the order of each table's variables.
//!
//! The backward message to a node is the product of everything outside it. It is its parent's
//! backward message times its sibling, and has the node's own variables.

use smallvec::SmallVec;

use super::cells::Gaps;
use super::contraction::Contraction;
use super::problem::{Problem, Scope, Source};
use super::question::Question;

/// A plan for one run does not trouble to reuse so few cells.
const FEW_CELLS: usize = 1 << 14;
/// A run this long fills a vector register.
const VECTOR_RUN: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Table {
    Leaf(usize),
    /// The result of the product with this index.
    Result(usize),
    /// The number 1.
    One,
}

/// One step, before it has loops.
pub(super) struct Product {
    pub scope: Scope,
    pub size: usize,
    pub operands: [Table; 2],
    /// The products from this one to `end` are of no use without it.
    pub end: usize,
    /// For a forward product, the backward message with the same variables.
    pub outside: Table,
    /// The target that it is the answer to.
    pub target: Option<usize>,
    pub first_cell: usize,
}

pub(super) struct Schedule {
    pub products: Vec<Product>,
    pub forward: usize,
    /// The cells for the products. The totals of a conditioned plan come after them.
    pub cells: usize,
}

enum Visit {
    /// A node, with its parent's backward message and its sibling.
    Enter(usize, [Table; 2]),
    /// The end of the branch that began with this product.
    Leave(usize),
}

impl Schedule {
    /// Also orders the variables of the tree's nodes.
    pub fn new(problem: &Problem, tree: &mut Contraction) -> Self {
        let parents_first = lay_out(problem, tree);
        let mut schedule =
            Self { products: Vec::with_capacity(3 * parents_first.len()), forward: 0, cells: 0 };
        let mut tables: Vec<_> = (0..tree.nodes.len()).map(Table::Leaf).collect();
        for &node in parents_first.iter().rev() {
            let operands = tree.nodes[node].children.unwrap_or_default().map(|child| tables[child]);
            tables[node] = schedule.add(problem, tree.nodes[node].scope.clone(), operands, None);
        }
        schedule.forward = schedule.products.len();
        schedule.add_backward(problem, tree, &parents_first, &tables);
        schedule.cells = allocate(&mut schedule.products, problem.question);
        schedule
    }

    /// A table's variables.
    pub fn scope<'a>(&'a self, tree: &'a Contraction, table: Table) -> &'a [u32] {
        match table {
            Table::Leaf(leaf) => &tree.nodes[leaf].scope,
            Table::Result(index) => &self.products[index].scope,
            Table::One => &[],
        }
    }

    fn add(
        &mut self,
        problem: &Problem,
        scope: Scope,
        operands: [Table; 2],
        target: Option<usize>,
    ) -> Table {
        let (size, end) = (problem.size(&scope) as usize, self.products.len() + 1);
        let outside = Table::One;
        self.products.push(Product { scope, size, operands, end, outside, target, first_cell: 0 });
        Table::Result(end - 1)
    }

    fn add_backward(
        &mut self,
        problem: &Problem,
        tree: &Contraction,
        parents_first: &[usize],
        tables: &[Table],
    ) {
        let targets_at = homes(problem, tree);
        // How much of the backward pass lies at or below each node.
        let mut load: Vec<_> = targets_at.iter().map(|targets| targets.len() as f64).collect();
        for &node in parents_first.iter().rev() {
            for child in tree.nodes[node].children.unwrap_or_default() {
                load[node] +=
                    if load[child] > 0.0 { load[child] + tree.nodes[child].size } else { 0.0 };
            }
        }
        // A scalar cancels from every marginal; only an incremental plan takes P(e) from one.
        let keeps_scalars = problem.question.incremental;
        let mut visits = vec![Visit::Enter(tree.root(), [Table::One; 2])];
        while let Some(visit) = visits.pop() {
            let (node, outside) = match visit {
                Visit::Enter(node, outside) if load[node] > 0.0 => (node, outside),
                Visit::Enter(..) => continue,
                Visit::Leave(first) => {
                    self.products[first].end = self.products.len();
                    continue;
                }
            };
            let scope = &tree.nodes[node].scope;
            let mut message = Table::One;
            if let [Table::One, sibling] = outside
                && !is_probe(problem, node)
                && (keeps_scalars || !scope.is_empty())
            {
                message = sibling;
            } else if keeps_scalars || !scope.is_empty() {
                visits.push(Visit::Leave(self.products.len()));
                let is_answer = is_probe(problem, node);
                let target = targets_at[node].first().copied().filter(|_| is_answer);
                message = self.add(problem, scope.clone(), outside, target);
            }
            if let Table::Result(forward) = tables[node] {
                self.products[forward].outside = message;
            }
            for &target in targets_at[node].iter().filter(|_| !is_probe(problem, node)) {
                let kept =
                    scope.iter().copied().filter(|v| problem.targets[target].scope.contains(v));
                self.add(problem, kept.collect(), [tables[node], message], Some(target));
            }
            if let Some([a, b]) = tree.nodes[node].children {
                // The lighter branch goes first, so that `message` is kept for less time.
                let [light, heavy] = if load[a] <= load[b] { [a, b] } else { [b, a] };
                visits.push(Visit::Enter(heavy, [message, tables[light]]));
                visits.push(Visit::Enter(light, [message, tables[heavy]]));
            }
        }
    }
}

/// Whether a node is a leaf whose backward message is itself an answer.
fn is_probe(problem: &Problem, node: usize) -> bool {
    problem.leaves.get(node).is_some_and(|leaf| !matches!(leaf.source, Source::Factors(_)))
}

/// The targets to take from each node: each from the cheapest node that has its variables.
fn homes(problem: &Problem, tree: &Contraction) -> Vec<SmallVec<[usize; 2]>> {
    // A leaf's backward message is a step more, which nothing else would need.
    let mut cheapest = vec![(f64::INFINITY, 0); problem.sizes.len()];
    for parent in &tree.nodes {
        let children = parent.children.into_iter().flatten();
        for child in children.filter(|&child| !is_probe(problem, child)) {
            let node = &tree.nodes[child];
            let is_reached = node.is_wanted && node.children.is_some();
            let cost = node.size + if is_reached { 0.0 } else { parent.products };
            for &variable in node.scope.iter().filter(|_| node.is_wanted) {
                if cost < cheapest[variable as usize].0 {
                    cheapest[variable as usize] = (cost, child);
                }
            }
        }
    }
    let mut targets_at = vec![SmallVec::new(); tree.nodes.len()];
    for (index, target) in problem.targets.iter().enumerate() {
        let home = match target.scope[..] {
            [variable] if !is_probe(problem, target.leaf) => cheapest[variable as usize].1,
            _ => target.leaf,
        };
        targets_at[home].push(index);
    }
    targets_at
}

/// Gives each child its parent's order, so that a step runs through its tables in step. The
/// variables that the parent sums go last, unless first leaves a longer run to vectorise.
/// Returns the inner nodes, each before its children.
fn lay_out(problem: &Problem, tree: &mut Contraction) -> Vec<usize> {
    let (mut parents_first, mut waiting) =
        (Vec::with_capacity(problem.leaves.len()), vec![tree.root()]);
    while let Some(node) = waiting.pop() {
        let Some(children) = tree.nodes[node].children else { continue };
        parents_first.push(node);
        waiting.extend(children);
        let (kept, [a, b]) =
            (tree.nodes[node].scope.clone(), children.map(|child| &tree.nodes[child].scope));
        let mut summed: Scope =
            a.iter().copied().filter(|variable| !kept.contains(variable)).collect();
        summed
            .sort_unstable_by_key(|&variable| (problem.domains[variable as usize].len(), variable));
        let holders = |variable: &u32| (a.contains(variable), b.contains(variable));
        let last = kept.last().map(holders);
        let run = kept.iter().rev().take_while(|variable| Some(holders(variable)) == last);
        let run: f64 = run.map(|&variable| problem.sizes[variable as usize]).product();
        let sums_first = run >= VECTOR_RUN && 2.0 * run > problem.size(&summed);
        for child in children {
            let scope = &mut tree.nodes[child].scope;
            let mut ordered: Scope =
                kept.iter().copied().filter(|variable| scope.contains(variable)).collect();
            ordered.insert_from_slice(if sums_first { 0 } else { ordered.len() }, &summed);
            *scope = ordered;
        }
    }
    parents_first
}

/// Sets each product's first cell, and returns how many there are. A table's cells are free again
/// after its last reader.
fn allocate(products: &mut [Product], question: &Question) -> usize {
    let is_small = products.iter().map(|product| product.size).sum::<usize>() < FEW_CELLS;
    let is_frugal = question.is_reused || question.max_bytes.is_some() || !is_small;
    let mut last_readers = vec![usize::MAX; products.len()];
    for (index, product) in
        products.iter().enumerate().filter(|_| is_frugal && !question.incremental)
    {
        for operand in product.operands {
            if let Table::Result(read) = operand {
                last_readers[read] = index;
            }
        }
    }
    let (mut gaps, mut cells) = (Gaps::default(), 0);
    for index in 0..products.len() {
        products[index].first_cell = gaps.take(products[index].size);
        cells = cells.max(gaps.top);
        for operand in products[index].operands {
            if let Table::Result(read) = operand
                && last_readers[read] == index
            {
                gaps.release(products[read].first_cell, products[read].size);
            }
        }
    }
    cells
}
