//! Dates and times as loggers and spreadsheets spell them.

use std::cell::Cell;

use jiff::Timestamp;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use super::DateOrder;

/// Spellings that can be read only one way.
const PLAIN_DATES: [&str; 18] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%Y年%m月%d日",
    "%Y-%b-%d",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%d%b%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%d-%b-%y",
    "%d %b %y",
    "%Y-%m",
];
const DAY_FIRST: [&str; 6] =
    ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"];
const YEAR_FIRST: [&str; 2] = ["%y-%m-%d", "%y/%m/%d"];
const CLOCKS: [&str; 9] = [
    "%H:%M:%S%.f",
    "%H:%M",
    "%I:%M:%S%.f %p",
    "%I:%M %p",
    "%H:%M:%S,%f",
    "%H:%M:%S:%f",
    "%H.%M.%S%.f",
    "%H%M%S%.f",
    "%H%M",
];
/// As C's `ctime` writes it.
const YEAR_LAST: &str = "%b %d %H:%M:%S %Y";
/// A smaller year is two digits of a larger one, or a day.
const FIRST_YEAR: i16 = 1000;

/// What a time is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A plain number, in any unit.
    Unknown,
    /// Seconds from midnight, or from a stopwatch's start.
    Clock,
    /// Seconds from 1970, in some time zone.
    Local,
    /// Seconds from 1970, in UTC.
    Universal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub time: f64,
    pub origin: Origin,
}

/// Reads dates, with day, month and year in one order.
pub struct Calendar {
    dates: Vec<&'static str>,
    /// The spellings of the last date and clock, which are tried first.
    last: [Cell<usize>; 2],
}

/// The first of `formats` that starts `text` and after which `rest` succeeds.
fn first_match<R>(
    formats: &[&str],
    last: &Cell<usize>,
    text: &str,
    rest: impl Fn(BrokenDownTime, &str) -> Option<R>,
) -> Option<R> {
    [last.get()].into_iter().chain(0..formats.len()).find_map(|index| {
        let (fields, length) = BrokenDownTime::parse_prefix(formats[index], text).ok()?;
        rest(fields, text.get(length..)?).inspect(|_| last.set(index))
    })
}

/// What follows a clock: nothing, which is `Some(None)`, or an offset from UTC.
fn offset(text: &str) -> Option<Option<Offset>> {
    // The name of a zone adds nothing to its offset.
    let text = text.split(['[', '(']).next()?.trim();
    let signed = ["UTC", "GMT", "Z", "z"].iter().find_map(|name| text.strip_prefix(name));
    match (signed.unwrap_or(text), signed) {
        ("", named) => Some(named.map(|_| Offset::UTC)),
        (signed, _) => {
            let parse = |format| BrokenDownTime::parse(format, signed).ok()?.offset();
            ["%:z", "%z", "%:::z"].into_iter().find_map(parse).map(Some)
        }
    }
}

/// A stopwatch's `125:30:00.5`, or its `30:00.5`.
fn elapsed(text: &str) -> Option<f64> {
    let field = |text: &str| text.parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0);
    match text.split(':').map(field).collect::<Option<Vec<_>>>()?[..] {
        [minutes, seconds] if text.contains('.') => Some(60.0 * minutes + seconds),
        [hours, minutes] => Some(60.0 * (60.0 * hours + minutes)),
        [hours, minutes, seconds] => Some(60.0 * (60.0 * hours + minutes) + seconds),
        _ => None,
    }
}

impl Calendar {
    pub fn new(order: DateOrder) -> Self {
        let own: &[_] = match order {
            DateOrder::DayFirst => &DAY_FIRST,
            DateOrder::MonthFirst => &MONTH_FIRST,
            DateOrder::YearFirst => &YEAR_FIRST,
        };
        Self { dates: [&PLAIN_DATES, own].concat(), last: Default::default() }
    }

    /// A date, a clock, or both, perhaps with a weekday and an offset.
    pub fn read(&self, text: &str) -> Option<Moment> {
        let weekday =
            |format| BrokenDownTime::parse_prefix(format, text).ok().map(|parsed| parsed.1);
        let has_word = text.starts_with(char::is_alphabetic);
        let text =
            &text[has_word.then(|| weekday("%A").or(weekday("%a"))).flatten().unwrap_or(0)..];
        let text = text.trim_start_matches([',', ' ']).replace('\u{202f}', " ");

        let at = |fields: BrokenDownTime, clock: &str| {
            let mut fields = Some(fields).filter(|fields| fields.year() >= Some(FIRST_YEAR))?;
            fields.set_day(fields.day().or(Some(1))).ok()?;
            let (clock, offset) = match clock.trim_start_matches(['T', 't', ' ', ',', '_', ':']) {
                "" => (fields.to_time().unwrap_or_default(), None),
                clock => self.clock(clock)?,
            };
            let local = fields.to_date().ok()?.to_datetime(clock);
            let instant = offset.unwrap_or(Offset::UTC).to_timestamp(local).ok()?;
            let time = instant.duration_since(Timestamp::UNIX_EPOCH).as_secs_f64();
            Some(Moment { time, origin: offset.map_or(Origin::Local, |_| Origin::Universal) })
        };
        let of_day = || {
            let (clock, offset) = self.clock(&text).filter(|_| text.contains(':'))?;
            let seconds = clock.duration_since(jiff::civil::Time::midnight()).as_secs_f64();
            Some(seconds - f64::from(offset.map_or(0, Offset::seconds)))
        };
        let alone = |time| Moment { time, origin: Origin::Clock };
        (elapsed(&text).map(alone))
            .or_else(|| first_match(&self.dates, &self.last[0], &text, at))
            .or_else(|| at(BrokenDownTime::parse(YEAR_LAST, &text).ok()?, ""))
            .or_else(|| of_day().map(alone))
    }

    fn clock(&self, text: &str) -> Option<(jiff::civil::Time, Option<Offset>)> {
        let with_offset =
            |fields: BrokenDownTime, rest: &str| Some((fields.to_time().ok()?, offset(rest)?));
        first_match(&CLOCKS, &self.last[1], text, with_offset)
    }
}
