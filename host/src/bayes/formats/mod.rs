//! Files of networks and influence diagrams.

mod bif;
mod draft;
mod dsc;
mod family;
mod hugin;
mod linear;
mod listed;
mod netica;
mod order;
mod outline;
mod properties;
mod sums;
mod uai;
mod written;
mod xdsl;
mod xml;
mod xmlbif;

pub use uai::{read_evidence, write_evidence};

use itertools::Itertools;

use self::outline::Outline;
use crate::input::Source;
use crate::kind::AnyModel;
use crate::{Result, bail};

pub(crate) fn read(source: &Source) -> Result<AnyModel> {
    match source.extension().as_str() {
        "bif" => bif::read(source),
        "net" | "hugin" => hugin::read(source),
        "dsc" => dsc::read(source),
        "dne" | "dnet" => netica::read(source),
        "uai" => Ok(Box::new(uai::read(source)?)),
        _ => xml::with_root(source, |root| {
            if root.is("BIF") {
                xmlbif::read(source, root.only("NETWORK")?)
            } else if root.is("NETWORK") {
                xmlbif::read(source, root)
            } else if root.is("smile") {
                xdsl::read(source, root)
            } else {
                let cause = format!("expected <BIF>, <NETWORK> or <smile>, found <{}>", root.tag());
                Err(root.error(cause))
            }
        }),
    }
}

/// The text of a file with this lower-case extension.
pub(super) fn write<'a>(model: impl Into<Outline<'a>>, extension: &str) -> Result<String> {
    let outline = model.into();
    let write: fn(&Outline) -> _ = match extension {
        "uai" => |outline| uai::write(outline.network),
        "bif" => bif::write,
        "dsc" => dsc::write,
        "dne" | "dnet" => netica::write,
        "net" | "hugin" => hugin::write,
        "xml" | "xmlbif" | "bifxml" | "xbif" => xmlbif::write,
        "xdsl" => xdsl::write,
        _ => bail!(
            "unsupported",
            "a network cannot be saved as .{extension}; use .bif, .xml, .net, .xdsl, .dne, .dsc or .uai"
        ),
    };
    let lost = outline.beyond_chance().join(", ");
    if !lost.is_empty() && matches!(extension, "uai" | "bif" | "dsc") {
        bail!(
            "unsupported",
            ".{extension} has no decisions or utilities, and would lose {lost}; use .xdsl, .net, .xml or .dne"
        );
    }
    if let Some(derived) = outline.network.derived().first().filter(|_| extension == "uai") {
        let name = &outline.network.names()[derived.variable as usize];
        bail!(
            "unsupported",
            ".uai has no raw values, and would lose the formula of {name}; use .bif, .xml, .net, .xdsl, .dne or .dsc"
        );
    }
    if extension != "uai" && !outline.network.is_normalized() {
        bail!(
            "unsupported",
            "some rows do not sum to 1, which .uai can hold and .{extension} cannot"
        );
    }
    write(&outline)
}
