//! The core's agents, planners and snapshots, against exact answers for small worlds.

mod figures;
mod flash;
mod generators;
mod integer;
mod linear;
mod lookahead;
mod migration;
mod old_age;
mod plants;
mod snapshots;
mod tabular;
mod taking_over;

use surmise::Progress;
use surmise::agents::{E3, E3Settings, ModelBased, ModelSettings, Outlook, QLearning, QSettings};
use surmise::snapshot::{Snapshot, Store};

/// More than a small agent needs.
fn memory() -> &'static mut [u64] {
    vec![0; 1200].leak()
}

fn q_learner(states: u32, actions: u32, discount: f32) -> QLearning<'static> {
    QLearning::new(&QSettings::new(states, actions, discount), memory()).unwrap()
}

fn model_based(settings: &ModelSettings) -> ModelBased<'static> {
    ModelBased::new(settings, memory()).unwrap()
}

fn optimist(settings: &ModelSettings) -> ModelBased<'static> {
    let mut agent = model_based(settings);
    agent.set_outlook(Outlook::standard()).map(|()| agent).unwrap()
}

fn e3(settings: &ModelSettings) -> E3<'static> {
    E3::new(&E3Settings::new(*settings), memory()).unwrap()
}

/// The snapshot of an object, which is all of its lasting state.
fn saved(object: &impl Snapshot) -> Vec<u8> {
    let (slot, mut chunk) = (vec![0; object.snapshot_bytes()], [0; 64]);
    let mut store = Store::new([slot.clone(), slot], 0, &mut chunk).unwrap();
    while store.save(object).unwrap() == Progress::Pending {}
    let [first, _] = store.into_medium();
    first
}

fn load(object: &mut impl Snapshot, bytes: &[u8]) -> surmise::Result<()> {
    Store::new([bytes.to_vec(), vec![0; bytes.len()]], 0, &mut [0; 7])?.load(object)
}
