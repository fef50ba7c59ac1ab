//! Improving a tree by rotations: (a·b)·c becomes (a·c)·b.
//!
//! A rotation changes only two nodes, yet such moves reach every tree. Unlike an elimination
//! order, they also choose where each indicator joins in, and which table is the root.

use surmise::Random;

use super::contraction::{Contraction, Node};
use super::problem::{Problem, Scope};
use crate::watch::checkpoint;

/// At first, a move may add up to this share to the cost of its two nodes; at last, nothing.
const FIRST_TOLERANCE: f64 = 0.6;

/// The best tree seen in about so many moves.
pub(super) fn anneal(
    problem: &Problem,
    mut tree: Contraction,
    moves: usize,
    random: &mut Random,
) -> Contraction {
    let inner = problem.leaves.len()..tree.nodes.len();
    let sweeps = moves / inner.len();
    let (mut best, mut least) = (tree.clone(), tree.work());
    let mut marks = vec![0; problem.sizes.len()];
    for sweep in 1..=sweeps {
        checkpoint();
        // A short search has no time to climb back down.
        let tolerance = FIRST_TOLERANCE * (sweeps - sweep).min(100) as f64 / 100.0
            * (1.0 - sweep as f64 / sweeps as f64);
        for top in inner.clone() {
            let draw = random.below(1 << 20);
            let slack = 1.0 + tolerance * f64::from(draw >> 2) / f64::from(1 << 18);
            rotate(problem, &mut tree, top, [draw & 1, draw >> 1 & 1], slack, &mut marks);
        }
        if sweep % 16 == 0 || sweep == sweeps {
            let work = tree.work();
            if work < least {
                (best, least) = (tree.clone(), work);
            }
        }
    }
    best
}

/// Rotates below `top` if that multiplies the cost by at most `slack`. `marks` are left zero.
fn rotate(
    problem: &Problem,
    tree: &mut Contraction,
    top: usize,
    sides: [u32; 2],
    slack: f64,
    marks: &mut [u8],
) {
    const IN_A: u8 = 1;
    const IN_B: u8 = 2;
    const IN_TOP: u8 = 4;
    let turned = |[x, y]: [usize; 2], side| if side == 0 { [x, y] } else { [y, x] };
    let nodes = &tree.nodes;
    let Some(children) = nodes[top].children else { return };
    let [middle, c] = turned(children, sides[0]);
    let [middle, c] = turned([middle, c], u32::from(nodes[middle].children.is_none()));
    let Some([a, b]) = nodes[middle].children.map(|children| turned(children, sides[1])) else {
        return;
    };

    let marked = [(a, IN_A), (b, IN_B), (top, IN_TOP)];
    for (node, mark) in marked {
        nodes[node].scope.iter().for_each(|&variable| marks[variable as usize] |= mark);
    }
    let (mut scope, mut size, mut products, mut top_products) =
        (Scope::new(), 1.0, 1.0, nodes[b].size);
    let only_in_c = nodes[c].scope.iter().filter(|&&variable| marks[variable as usize] & IN_A == 0);
    for &variable in nodes[a].scope.iter().chain(only_in_c) {
        let (mark, states) = (marks[variable as usize], problem.sizes[variable as usize]);
        products *= states;
        if mark & (IN_B | IN_TOP) != 0 {
            scope.push(variable);
            size *= states;
            top_products *= if mark & IN_B == 0 { states } else { 1.0 };
        }
    }
    for (node, _) in marked {
        nodes[node].scope.iter().for_each(|&variable| marks[variable as usize] = 0);
    }

    let wants = |node: usize| u8::from(nodes[node].is_wanted);
    let is_wanted = wants(a) + wants(c) > 0;
    let cost = Node::cost(products, size, wants(a) + wants(c))
        + Node::cost(top_products, nodes[top].size, u8::from(is_wanted) + wants(b));
    if cost <= slack * (tree.cost_of(top) + tree.cost_of(middle)) {
        tree.nodes[middle] = Node { scope, children: Some([a, c]), size, products, is_wanted };
        (tree.nodes[top].children, tree.nodes[top].products) = (Some([middle, b]), top_products);
    }
}
