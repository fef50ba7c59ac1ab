//! An MDP's image, or its solved policy's.

use surmise::internal::image::Kind;
use surmise::mdp::internal::{HANDLE_WORDS, NO_ACTION, POLICY_VERSION, VERSION};
use surmise::mdp::{MdpView, Solver};

use super::{Mdp, solve};
use crate::{CompileOptions, Compiled, Constant, Contents, Error, Result};

pub fn compile(mdp: &Mdp, options: &CompileOptions) -> Result<Compiled> {
    options.allow_only("an MDP", &["discount", "policy-only"])?;
    let discount = options.discount.or(mdp.discount);
    let discount = discount.ok_or_else(|| Error::new("usage", "an MDP needs --discount"))?;
    let policy = Contents {
        kind: Kind::Policy,
        version: POLICY_VERSION,
        structure: &[],
        numbers: &[],
        extras: Vec::new(),
        names: vec![&mdp.states, &mdp.actions],
        constants: vec![
            Constant::list("state", &mdp.states),
            Constant::list("action", &mdp.actions),
        ],
        memory_words: HANDLE_WORDS,
        work: 0,
    };
    if options.policy_only {
        let (structure, numbers) = &policy_parts(mdp, discount)?;
        return Compiled::new(Contents { structure, numbers, ..policy }, options);
    }
    let (structure, numbers) = &mdp.parts::<f32>(discount)?;
    let memory_words = HANDLE_WORDS + Solver::<f32>::memory_words(mdp.states.len());
    let work = MdpView::from_parts(structure, numbers)?.sweep_work();
    let model = Contents {
        kind: Kind::Mdp,
        version: VERSION,
        structure,
        numbers,
        memory_words,
        work,
        ..policy
    };
    Compiled::new(model, options)
}

fn policy_parts(mdp: &Mdp, discount: f64) -> Result<(Vec<u32>, Vec<f32>)> {
    let solution = solve::<f64>(mdp, discount, 0.0)?;
    if !solution.converged {
        return Err(Error::new("no_answer", "the values have not converged"));
    }
    let rounding =
        solution.values.iter().map(|&v| (f64::from(v as f32) - v).abs()).fold(0.0, f64::max);
    let bound = ((solution.error_bound + rounding) as f32).next_up();
    if !bound.is_finite() {
        return Err(Error::new("limit", "the values are too large for 32 bits"));
    }
    let actions = solution.policy.iter().map(|action| action.unwrap_or(NO_ACTION));
    let structure = [mdp.states.len() as u32, mdp.actions.len() as u32].into_iter().chain(actions);
    Ok((
        structure.collect(),
        [bound].into_iter().chain(solution.values.iter().map(|&v| v as f32)).collect(),
    ))
}
