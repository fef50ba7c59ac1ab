//! Gibbs sampling, for networks too dense to answer exactly.
//!
//! Four chains run one after another: two start from the prior, and two from any possible state.
//! A sweep redraws each variable given its neighbours, and averages those conditional
//! distributions. Zeros can tie variables so that none can move alone, so a Metropolis–Hastings
//! jump that moves them together comes before each sweep.
//!
//! ```
//! use surmise::bayes::{Network, gibbs::Gibbs};
//!
//! let mut network = Network::<2, 6>::new();
//! let worn = network.add(2, &[], &[0.9, 0.1])?;
//! let noisy = network.add(2, &[worn], &[0.95, 0.05, 0.2, 0.8])?;
//!
//! let mut memory = [0; Gibbs::<f32>::memory_words(2, 1, 4, 2)];
//! let mut gibbs = Gibbs::new(network.view(), 1000, 7, &mut memory)?;
//! gibbs.observe(noisy, 1)?;
//! gibbs.run(surmise::UNLIMITED)?;
//! assert!((gibbs.probability(worn, 1)? - 0.64).abs() <= 3.0 * gibbs.standard_error(worn, 1)?);
//! # Ok::<(), surmise::Error>(())
//! ```

mod chain;
mod factor;
mod run;
mod sampler;
mod tally;

pub use factor::sweep_work;
pub use sampler::{Gibbs, HANDLE_WORDS};
