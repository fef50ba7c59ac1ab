//! Times the MDP solver at discount 0.99, to 1e-3, on one file.

use serde_json::json;
use surmise::mdp::MdpView;
use surmise_benches::fastest;
use surmise_host::Model;
use surmise_host::mdp::{Criterion, Mdp, Method, Request, solve_view};

fn main() -> surmise_host::Result<()> {
    let model = Model::load(std::env::args().nth(1).expect("give an MDP file"))?;
    let mdp = model.require::<Mdp>("an MDP")?;
    let (structure, numbers) = mdp.parts::<f64>(0.99)?;
    let view = MdpView::from_parts(&structure, &numbers)?;
    let request =
        |method| Request { method, tolerance: 1e-3, ..Request::new(Criterion::Discounted(0.99)) };
    let seconds = |method| fastest(1.0, || solve_view(view, &mdp.states, &request(method)));
    let solution = solve_view(view, &mdp.states, &request(Method::Auto))?;
    assert!(solution.converged);
    let figures = json!({
        "method": solution.method.name(),
        "sweeps": solution.sweeps,
        "value": solution.values[1],
        "seconds": seconds(Method::Auto),
        "value_seconds": seconds(Method::Value),
    });
    println!("{figures}");
    Ok(())
}
