//! Between a model's names and the numbers by which a device's agent knows them.

use std::borrow::Cow;
use std::ops::Deref;
use std::path::Path;

use super::numbering::ImageNumbers;
use super::{Mdp, Policy};
use crate::input::{NameList, Source};
use crate::stored::{Dump, Learned, Snapshot};
use crate::{ReadOptions, Result, bail, error};

/// What a device has learned, for a model.
pub struct Lessons<'a> {
    pub learned: Learned,
    /// The snapshot that it came from.
    pub snapshot: Snapshot<'a>,
    /// The device's number for each of the model's states, and for each action.
    pub states: Vec<usize>,
    pub actions: Vec<usize>,
}

/// The numbers in `listed` of each of `names`, and how many numbers there are.
fn places(listed: &[String], names: &NameList) -> (Vec<usize>, usize) {
    let mut places = vec![0; names.len()];
    for (place, name) in listed.iter().enumerate() {
        names.get(name).into_iter().for_each(|own| places[own] = place);
    }
    (places, listed.len())
}

impl Mdp {
    /// The model with its states and actions numbered as in its image.
    pub fn as_in_image(&self, renumber: bool) -> Result<Cow<'_, Self>> {
        Ok(ImageNumbers::new(self, renumber)?.model(self, false))
    }

    /// The numberings that an image can have, and that fit a snapshot's table. The table may lack a
    /// last state that is terminal, since an agent has its own word for an end.
    fn numberings(&self, snapshot: &Snapshot) -> Result<Vec<[Vec<usize>; 2]>> {
        let Some([states, actions]) = snapshot.table_size() else {
            bail!(
                "unsupported",
                "a snapshot of {} has no table of states and actions",
                snapshot.title
            );
        };
        let (mut fitting, mut needed) = (Vec::new(), None);
        for numbers in
            [false, true].map(|renumber| ImageNumbers::new(self, renumber)).iter().flatten()
        {
            let (state_places, state_count) = places(&numbers.states.names, &self.states);
            let (action_places, action_count) = places(&numbers.actions.names, &self.actions);
            let lacks_end = state_count == states + 1
                && state_places
                    .iter()
                    .position(|&place| place == states)
                    .is_some_and(|end| self.is_terminal(end));
            if (state_count == states || lacks_end) && action_count == actions {
                fitting.push([state_places, action_places]);
            }
            needed.get_or_insert((state_count, action_count));
        }
        match needed {
            Some((state_count, action_count)) if fitting.is_empty() => bail!(
                "model",
                "the snapshot has {states} states and {actions} actions, where the model's image has \
                 {state_count} and {action_count}"
            ),
            _ => Ok(fitting),
        }
    }

    /// The newest snapshot that fits. `discount` is as for [`Snapshot::learned`].
    pub fn lessons<'a>(&self, dump: &'a Dump, discount: Option<f64>) -> Result<Lessons<'a>> {
        let snapshot = dump.newest(|snapshot| self.numberings(snapshot).map(drop))?;
        let learned = snapshot.learned(discount)?;
        // If two numberings fit, the one under which more of the tried pairs exist is meant.
        let unexplained = |[states, actions]: &[Vec<usize>; 2]| {
            let is_tried = |pair: &&[super::Transition]| {
                let row = learned.row(states[pair[0].state as usize]);
                row.get(actions[pair[0].action as usize]).is_some_and(|own| own.visits > 0)
            };
            std::cmp::Reverse(self.pairs().filter(is_tried).count())
        };
        let numbering = self.numberings(&snapshot)?.into_iter().min_by_key(unexplained);
        let [states, actions] =
            numbering.ok_or_else(|| error!("model", "the snapshot fits no numbering"))?;
        Ok(Lessons { learned, snapshot, states, actions })
    }
}

impl Lessons<'_> {
    /// What the frozen agent does in each of the model's states, among the actions available there.
    pub fn actions_taken(&self, mdp: &Mdp) -> Vec<Option<u32>> {
        let mut available = vec![Vec::new(); mdp.states.len()];
        for pair in mdp.pairs() {
            available[pair[0].state as usize].push(pair[0].action);
        }
        let choose = |(available, &state): (Vec<u32>, &usize)| {
            let number = |action: &u32| self.actions[*action as usize];
            let best = self.learned.best(state, available.iter().map(number))?;
            available.iter().copied().find(|action| number(action) == best)
        };
        available.into_iter().zip(&self.states).map(choose).collect()
    }
}

impl Policy {
    /// Reads a snapshot or a policy's image, or else a file that `open` gives the text of. `discount` is as for
    /// [`Snapshot::learned`].
    pub fn load<S: Deref<Target = Source>>(
        (path, options): (&Path, &ReadOptions),
        mdp: &Mdp,
        discount: Option<f64>,
        open: impl FnOnce(&Path) -> Result<S>,
    ) -> Result<Self> {
        let Some(dump) = Dump::open(path, options)? else { return Self::read(&*open(path)?, mdp) };
        if !dump.has_snapshots() {
            let policy = dump.image().and_then(|words| Self::from_image(words, mdp));
            return policy.map_err(|error| error.in_file(path));
        }
        let lessons = mdp.lessons(&dump, discount).map_err(|error| error.in_file(path))?;
        Ok(Self::deterministic(mdp, &lessons.actions_taken(mdp)))
    }
}
