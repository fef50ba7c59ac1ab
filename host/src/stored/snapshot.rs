//! A snapshot's header and sections.

use serde_json::{Value, json};
use surmise::Progress;
use surmise::internal::image::Reader;
use surmise::snapshot::internal::{HEADER_WORDS, Kind};
use surmise::snapshot::{self, Store};

use crate::{Error, Result, bail};

/// The words that a store reads or writes at a time.
const CHUNK_WORDS: usize = 256;
/// Where 1 is in a fixed-point number.
pub(super) const Q16: f64 = 65536.0;

/// Each kind with its name, its newest version, and what the words of its shape are.
const KINDS: [(Kind, &str, u16, &[&str]); 9] = [
    (Kind::QLearning, "q_learning", 1, &["states", "actions"]),
    (Kind::IntegerQ, "integer_q_learning", 1, &["states", "actions"]),
    (Kind::PhasedQ, "phased_q_learning", 1, &["states", "actions"]),
    (Kind::ModelBased, "model_based", 2, &["states", "actions", "successors"]),
    (Kind::E3, "e3", 2, &["states", "actions", "successors"]),
    (Kind::Linear, "linear", 1, &["features", "actions", "", "traces"]),
    (Kind::NetworkCounts, "network_counts", 1, &["interface_id", "", "table_entries"]),
    (Kind::DynamicBelief, "filter_belief", 1, &["interface_id", "belief_size"]),
    (Kind::Classifier, "naive_bayes", 1, &["labels", "capacity"]),
];

/// A snapshot whose CRC is right.
#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    /// Where it starts in its file, in bytes.
    pub offset: usize,
    /// What it is of, such as `q_learning`.
    pub title: &'static str,
    pub sequence: u32,
    pub(super) kind: Kind,
    pub(super) version: u16,
    pub tag: u32,
    pub(super) shape: [u32; 4],
    pub(super) words: &'a [u32],
    sizes: &'static [&'static str],
}

pub(super) fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub(super) fn damaged() -> Error {
    surmise::Error::DamagedSnapshot.into()
}

impl<'a> Snapshot<'a> {
    pub(super) fn new(offset: usize, words: &'a [u32]) -> Result<Self> {
        let &[_, kind_word, _, sequence, tag, ref shape @ ..] =
            words.first_chunk::<HEADER_WORDS>().ok_or_else(damaged)?;
        let (number, version) = (kind_word as u16, (kind_word >> u16::BITS) as u16);
        let known = KINDS.into_iter().find(|own| own.0 as u16 == number && version <= own.2);
        let Some((kind, title, _, sizes)) = known else {
            bail!(
                "unsupported",
                "this snapshot is from a later release: kind {number}, version {version}"
            );
        };
        Ok(Self { offset, title, sequence, kind, version, tag, shape: *shape, words, sizes })
    }

    /// Sequence numbers wrap.
    pub(super) fn is_newer_than(&self, other: &Self) -> bool {
        self.sequence.wrapping_sub(other.sequence).cast_signed() > 0
    }

    /// The scalars are section 0, and the arrays follow.
    pub(super) fn section(&self, wanted: u32) -> Result<&'a [u32]> {
        let mut rest = Reader::new(&self.words[HEADER_WORDS..]);
        loop {
            let (tag, words) = rest.section().map_err(|_| damaged())?;
            if tag == wanted {
                return Ok(words);
            }
        }
    }

    /// The states and actions, if it is of an agent with a table of them.
    pub fn table_size(&self) -> Option<[usize; 2]> {
        (self.sizes[0] == "states").then(|| [0, 1].map(|place| self.shape[place] as usize))
    }

    /// The discount, unless the kind stores none.
    pub(super) fn discount(&self) -> Option<f64> {
        match self.kind {
            // Its shortest digits are what the user wrote.
            Kind::QLearning | Kind::PhasedQ | Kind::Linear => {
                f32::from_bits(self.shape[2]).to_string().parse().ok()
            }
            Kind::IntegerQ => Some(f64::from(self.shape[2]) / Q16),
            _ => None,
        }
    }

    /// Loads it as a store with its tag would.
    pub fn load_into(&self, object: &mut impl snapshot::Snapshot) -> Result<()> {
        let (slot, mut chunk) = (bytemuck::cast_slice::<_, u8>(self.words), [0; CHUNK_WORDS]);
        Ok(Store::new([slot.to_vec(), slot.to_vec()], self.tag, &mut chunk)?.load(object)?)
    }

    /// A JSON object for `surmise info`.
    pub fn facts(&self) -> Value {
        let mut facts = json!({
            "kind": "snapshot",
            "holds": self.title,
            "version": self.version,
            "snapshot_bytes": size_of_val(self.words),
            "sequence": self.sequence,
            "tag": self.tag,
        });
        let sizes = self.sizes.iter().zip(self.shape);
        sizes.filter(|size| !size.0.is_empty()).for_each(|(&key, size)| facts[key] = size.into());
        if let Some(discount) = self.discount() {
            facts["discount"] = discount.into();
        }
        facts
    }
}

/// What a store's first save writes in its slot, without padding.
pub fn snapshot_bytes(object: &impl snapshot::Snapshot, tag: u32) -> Result<Vec<u8>> {
    let (slot, mut chunk) = (vec![0u8; object.snapshot_bytes()], [0; CHUNK_WORDS]);
    let mut store = Store::new([slot.clone(), slot], tag, &mut chunk)?;
    while store.save(object)? == Progress::Pending {}
    let written = store.into_medium().into_iter().find(|slot| slot[0] != 0);
    written.ok_or_else(damaged)
}
