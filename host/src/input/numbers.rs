//! Numbers as people and spreadsheets write them, and the marks that stand for none.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::DecimalMark;
use crate::{Error, Result, error};

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
/// What may stand between thousands, whatever the decimal mark.
const GROUP_MARKS: [char; 3] = [' ', '\'', '’'];

/// A number that has been read. It may be infinite, or NaN.
#[derive(Clone, Debug)]
pub struct Number<'a> {
    pub value: f64,
    pub is_percentage: bool,
    /// The same number as a program would write it.
    literal: Cow<'a, str>,
}

impl Number<'_> {
    /// The value rounded once to 32 bits, as a `float` constant in C would be.
    pub fn narrow(&self) -> f32 {
        self.literal.parse().unwrap_or(f32::NAN)
    }

    /// Like [`narrow`](Self::narrow), but `45%` is 45.
    pub fn narrow_as_shown(&self) -> f32 {
        let shown = self.literal.strip_suffix("e-2").filter(|_| self.is_percentage);
        shown.unwrap_or(&self.literal).parse().unwrap_or(f32::NAN)
    }

    /// See [`rounding`](super::rounding).
    pub fn rounding(&self) -> f64 {
        super::rounding(&self.literal)
    }

    #[inline]
    pub fn finite(self, text: &str) -> Result<Self> {
        if self.value.is_finite() { Ok(self) } else { Err(no_number(text)) }
    }
}

fn no_number(text: &str) -> Error {
    error!("syntax", "{text:?} is not a finite number")
}

/// Digits with this decimal mark, and perhaps marks between thousands, as a literal.
fn unsigned(text: &str, mark: DecimalMark) -> Option<String> {
    let (point, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (mantissa, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, ""));
    let groups: Vec<_> = whole.split(|c| c == other || GROUP_MARKS.contains(&c)).collect();
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !whole.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let literal = format!("{}.{fraction}{exponent}", groups.concat());
    let is_number = !literal.starts_with(['+', '-']) && literal.parse::<f64>().is_ok();
    (is_number && (groups.len() == 1 || is_grouped)).then_some(literal)
}

/// What a text means with this decimal mark.
fn with_mark(text: &str, mark: DecimalMark) -> Option<Number<'static>> {
    // This makes wide digits, `½` and the no-break spaces plain.
    let plain = text.nfkc().map(|character| match character {
        '\u{2212}' | '\u{2010}'..='\u{2013}' => '-',
        '\u{2044}' => '/',
        other => other,
    });
    // `1½` would become `11/2`, and `10²` would become `102`.
    let is_misread = text.chars().count() > 1 && text.contains(['¼', '½', '¾', '¹', '²', '³']);
    let plain = Some(plain.collect::<String>()).filter(|_| !is_misread)?;
    fn bare(text: &str) -> &str {
        text.trim_matches(|c| c == ' ' || CURRENCIES.contains(&c))
    }
    let text = bare(&plain);
    let in_brackets = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negated = text.strip_prefix('-').or(text.strip_suffix('-')).or(in_brackets);
    let size = bare(negated.or(text.strip_prefix('+')).unwrap_or(text));
    let literal = match (size.strip_suffix('%'), size.split_once('/')) {
        _ if ["∞", "inf", "infinity"].iter().any(|word| size.eq_ignore_ascii_case(word)) => {
            "inf".to_owned()
        }
        (Some(hundredths), _) => unsigned(hundredths.trim_end(), mark)? + "e-2",
        (_, Some((above, below))) => {
            let part = |text: &str| unsigned(text.trim(), mark)?.parse::<f64>().ok();
            format!("{:.17e}", Some(part(above)? / part(below)?).filter(|n| n.is_finite())?)
        }
        _ => unsigned(size, mark)?,
    };
    let literal = if negated.is_some() { format!("-{literal}") } else { literal };
    let (value, is_percentage) = (literal.parse().ok()?, size.ends_with('%'));
    Some(Number { value, is_percentage, literal: literal.into() })
}

/// A number as a program would write it.
#[inline]
fn literal(text: &str) -> Option<Number<'_>> {
    Some(Number { value: text.parse().ok()?, is_percentage: false, literal: text.into() })
}

/// The readings of a text with a decimal point, and with a decimal comma.
fn readings(text: &str) -> [Option<Number<'_>>; 2] {
    match literal(text) {
        Some(number) => [Some(number), None],
        None if !text.contains(|c: char| c.is_numeric() || "∞fF".contains(c)) => [None, None],
        None => [DecimalMark::Point, DecimalMark::Comma].map(|mark| with_mark(text, mark)),
    }
}

/// Whether a literal such as `1.450` could be a thousand times as much.
fn could_be_thousands(literal: &str) -> bool {
    let digits = literal.as_bytes().strip_prefix(b"-").unwrap_or(literal.as_bytes());
    matches!(digits, [b'1'..=b'9', .., b'.', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] if digits.len() <= 7)
}

/// Reads a number such as `-1.5e3`, `−0,5`, `1 234.5`, `80%`, `4/5`, `$5` or `(5)`. If it could have
/// either decimal mark, as `1,450` could, then `mark` says which, or that it cannot be told.
#[inline]
pub fn read_number(text: &str, mark: impl FnOnce() -> Option<DecimalMark>) -> Result<Number<'_>> {
    match literal(text) {
        Some(number) if !could_be_thousands(text) => Ok(number),
        _ => read_unusual(text, mark),
    }
}

#[inline(never)]
fn read_unusual(text: &str, mark: impl FnOnce() -> Option<DecimalMark>) -> Result<Number<'_>> {
    let (with_point, with_comma) = match readings(text) {
        [Some(one), Some(other)] if one.value != other.value => (one, Some(other)),
        [Some(literal), None] if could_be_thousands(text) => (literal, None),
        [Some(only), _] | [None, Some(only)] => return Ok(only),
        [None, None] => return Err(no_number(text)),
    };
    match mark() {
        Some(DecimalMark::Point) => Ok(with_point),
        Some(DecimalMark::Comma) => with_comma
            .or_else(|| with_mark(text, DecimalMark::Comma))
            .ok_or_else(|| no_number(text)),
        None => Err(error!(
            "ambiguous",
            "{text:?} is ambiguous: its mark could be a decimal or thousands; \
                 give --decimal point or --decimal comma"
        )),
    }
}

/// Whether a text is a number with one decimal mark or the other.
pub fn could_be_number(text: &str) -> bool {
    readings(text).iter().any(Option::is_some)
}

/// The decimal mark that a number proves its file to have, as `0,5` and `1,234.5` do.
pub(super) fn proven_mark(text: &str) -> Option<DecimalMark> {
    match readings(text) {
        _ if !text.contains(['.', ',']) => None,
        [Some(_), None] if !could_be_thousands(text) => Some(DecimalMark::Point),
        [None, Some(_)] => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// What spreadsheets, databases and statistics packages write for no value, in any letter case.
const ABSENT_MARKS: [&str; 18] = [
    "", "?", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "null", "(null)", "\\n",
    "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!",
];

/// Whether a cell is the dash that people type for no value.
pub fn is_dash(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| "-–—".contains(character)) && text.len() <= 3
}

/// The marks that stand for no value.
#[derive(Clone, Debug, Default)]
pub struct Absent(
    /// Those that `--missing` gave, in place of the usual ones.
    pub Option<Vec<String>>,
);

impl Absent {
    pub fn includes(&self, text: &str) -> bool {
        match &self.0 {
            Some(marks) => marks.iter().any(|mark| mark == text),
            // `Na` is sodium, and `NAT` a router's job.
            None => {
                ["NA", "na", "NaT"].contains(&text)
                    || ABSENT_MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(text))
            }
        }
    }

    /// Also the marks that could be a state of some variable, and cannot be a measurement.
    pub fn includes_among_numbers(&self, text: &str) -> bool {
        let is_word = [".", "none", "nil", "missing"].iter().any(|w| w.eq_ignore_ascii_case(text));
        self.includes(text) || (self.0.is_none() && (is_word || is_dash(text)))
    }
}
