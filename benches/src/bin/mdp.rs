//! Times the default method on one MDP, given its file, a discount and a tolerance.

use serde_json::json;
use surmise::mdp::MdpView;
use surmise_benches::fastest;
use surmise_host::Model;
use surmise_host::mdp::{Criterion, Mdp, Request, solve_view};

fn main() -> surmise_host::Result<()> {
    let argument = |place| std::env::args().nth(place).expect("give FILE DISCOUNT TOLERANCE");
    let [discount, tolerance] = [2, 3].map(|place| argument(place).parse().expect("a number"));
    let model = Model::load(argument(1))?;
    let mdp = model.require::<Mdp>("an MDP")?;
    let (structure, numbers) = mdp.parts::<f64>(discount)?;
    let view = MdpView::from_parts(&structure, &numbers)?;
    let request = Request::new(Criterion::Discounted(discount));
    let solve = |tolerance| solve_view(view, &mdp.states, &Request { tolerance, ..request });
    let solution = solve(tolerance)?;
    assert!(solution.converged);
    let figures = json!({
        "seconds": fastest(1.0, || solve(tolerance)),
        "values": solution.values,
        "optimum": solve(0.0)?.values,
    });
    println!("{figures}");
    Ok(())
}
