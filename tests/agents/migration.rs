//! Snapshots that release 0.1 made of agents that count, from the log below and with the defaults.

use surmise::agents::{Agent, E3, E3Settings, ModelSettings, TERMINAL};
use surmise::snapshot::Snapshot;
use surmise::{Result, UNLIMITED};
use surmise_testing::{assert_near, repository};

use crate::{load, memory, optimist};

/// Checks the snapshot against an agent that sees the log today. `stored` is the value that 0.1 gave
/// for action 1 in state 0.
fn opens<A: Agent + Snapshot>(
    file: &str,
    stored: f64,
    make: impl Fn() -> A,
    plan: impl Fn(&mut A) -> Result<()>,
) {
    let (mut old, mut new) = (make(), make());
    for step in 0..3000 {
        let (state, action) = (step % 5, step / 5 % 2);
        let (reward, next) =
            ((step % 7 + action) as f32 / 8.0, (state + action + step / 10 % 3 / 2) % 6);
        new.observe(state, action, reward, if next == 5 { TERMINAL } else { next }, 3).unwrap();
    }
    let bytes = std::fs::read(repository("ffi-tests/releases/0.1/snapshots").join(file)).unwrap();
    load(&mut old, &bytes).unwrap();
    assert_near(old.value(0, 1).unwrap(), stored, 2e-2, file);
    plan(&mut new).unwrap();
    old.freeze(true);
    new.freeze(true);
    for (state, action) in (0..15).map(|pair| (pair / 3, pair % 3)) {
        assert_eq!(old.visits(state, action), new.visits(state, action));
        let [old, new] = [&old, &new].map(|agent| f64::from(agent.value(state, action).unwrap()));
        // Action 2 was never tried, and is worth the lowest reward, of which 0.1 kept only means.
        if action < 2 {
            assert_near(old, new, 1e-4, format!("{file}: {state}, {action}"));
        }
    }
}

#[test]
fn old_counts_load_whole_and_gain_their_estimates() {
    let settings = ModelSettings::new(5, 3, 2, 0.95);
    opens("optimist.bin", 4.063713, || optimist(&settings), |agent| agent.run(UNLIMITED).map(drop));
    let mut settings = E3Settings::new(settings);
    settings.mixing_time = 10;
    let e3 = || E3::new(&settings, memory()).unwrap();
    opens("e3_mixing.bin", 0.3681383, e3, |agent| agent.run(UNLIMITED).map(drop));
}
