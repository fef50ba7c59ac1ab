//! What an image says of itself.

use serde_json::{Map, Value, json};
use surmise::internal::image::{Kind, tag};
use surmise::{Image, Names};

use crate::{Result, bail};

/// How a kind of image is described.
struct Layout {
    kind: Kind,
    title: &'static str,
    /// What the first words of its structure count. Others have an empty name.
    sizes: &'static [&'static str],
    /// What its lists of names hold; or for a network `None`, since it has a list for each variable.
    lists: Option<&'static [&'static str]>,
}

const fn network(kind: Kind, title: &'static str, sizes: &'static [&'static str]) -> Layout {
    Layout { kind, title, sizes, lists: None }
}

const fn process(kind: Kind, title: &'static str, sizes: &'static [&'static str]) -> Layout {
    Layout { kind, title, sizes, lists: Some(&["states", "actions", "observations"]) }
}

const MDP_SIZES: &[&str] = &["states", "actions", "pairs", "transitions"];

const LAYOUTS: &[Layout] = &[
    network(Kind::Network, "polytree", &["variables", "arcs"]),
    network(Kind::IntegerNetwork, "integer_polytree", &["variables", "arcs"]),
    network(Kind::JunctionPlan, "plan", &["", "variables"]),
    network(Kind::IntegerPlan, "integer_plan", &["", "variables"]),
    network(Kind::Diagram, "influence_diagram", &["variables"]),
    network(Kind::Dynamic, "two_slice_network", &["variables", "belief_size"]),
    network(Kind::Layered, "layered_network", &[]),
    network(Kind::Diagram, "influence_diagram", &["variables"]),
    process(Kind::Mdp, "mdp", MDP_SIZES),
    process(Kind::IntegerMdp, "integer_mdp", MDP_SIZES),
    process(Kind::Policy, "policy", &["states", "actions"]),
    process(Kind::CompactPolicy, "compact_policy", &["states", "actions"]),
    process(Kind::Pomdp, "pomdp", &["states", "actions", "observations", "", "", "", "vectors"]),
    process(Kind::Controller, "controller", &["nodes", "actions", "observations"]),
    Layout {
        kind: Kind::Hmm,
        title: "hmm",
        sizes: &["states", "symbols", "actions"],
        lists: Some(&["states", "actions", "symbols"]),
    },
    Layout {
        kind: Kind::Grammar,
        title: "grammar",
        sizes: &["", "words"],
        lists: Some(&["nonterminals", "words", "rules"]),
    },
    Layout {
        kind: Kind::Classifier,
        title: "classifier",
        sizes: &["labels", "words"],
        lists: Some(&["labels"]),
    },
    Layout {
        kind: Kind::Healthy,
        title: "healthy",
        sizes: &["sensors"],
        lists: Some(&["sensors"]),
    },
];

/// A JSON object for `surmise info`. `names` is null if they were stripped.
pub fn image_facts(words: &[u32]) -> Result<Value> {
    let image = Image::new(words)?;
    let Some(layout) = LAYOUTS.iter().find(|layout| image.is(layout.kind)) else {
        bail!("unsupported", "this image is of kind {}, from a later release", words[1] as u16);
    };
    let mut facts = json!({
        "kind": "image",
        "holds": layout.title,
        "version": words[1] >> u16::BITS,
        "image_bytes": size_of_val(words),
        "memory_bytes": image.memory_words() * size_of::<surmise::Word>(),
        "interface_id": image.interface_id(),
    });
    let sizes = layout.sizes.iter().zip(image.section(tag::STRUCTURE).unwrap_or_default());
    sizes.filter(|size| !size.0.is_empty()).for_each(|(&key, &size)| facts[key] = size.into());
    facts["names"] = image.names().ok().map(|names| lists(names, layout)).transpose()?.into();
    Ok(facts)
}

/// Each list by what it holds, or each variable's states by the variable.
fn lists(names: Names, layout: &Layout) -> surmise::Result<Map<String, Value>> {
    let list = |list: u32| -> surmise::Result<Vec<_>> {
        (0..names.count(list).unwrap_or(0)).map(|index| names.get(list, index)).collect()
    };
    let (titles, first) = match layout.lists {
        Some(titles) => (titles.to_vec(), 0),
        None => (list(0)?, 1),
    };
    let mut lists = Map::new();
    for (number, title) in (first..).zip(titles) {
        let members = list(number)?;
        if !members.is_empty() || layout.lists.is_none() {
            lists.insert(title.to_owned(), members.into());
        }
    }
    Ok(lists)
}
