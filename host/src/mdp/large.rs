//! Reading a very large table straight into the solver's arrays, a piece of the file at a time.
//! That takes 12 bytes a transition, where the text and a whole [`Mdp`] would take about 70.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use surmise::Real;

use super::table::{COLUMNS, Names};
use super::{Mdp, check_discount};
use crate::input::{MAX_ENTRIES, Source, Table, narrow_probability, normalize_row};
use crate::{Error, ReadOptions, Result};

/// Consecutive rows of one pair.
struct Run {
    state: u32,
    action: u32,
    start: u32,
    end: u32,
    line: u32,
    /// Σ probability·reward.
    reward: f64,
}

/// A table's rows, without the rewards of single transitions.
pub struct LargeMdp {
    /// The names alone.
    pub outline: Mdp,
    runs: Vec<Run>,
    successors: Vec<u32>,
    probabilities: Vec<f64>,
    normalize: bool,
}

/// Appends about `bytes` of whole rows to `piece`, and tells whether there were any.
fn read_piece(file: &mut impl BufRead, bytes: u64, piece: &mut Vec<u8>) -> std::io::Result<bool> {
    let start = piece.len();
    file.by_ref().take(bytes).read_to_end(piece)?;
    let is_odd = |text: &[u8]| text.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
    let mut in_quotes = is_odd(&piece[start..]);
    loop {
        let line = piece.len();
        let ended = file.read_until(b'\n', piece)? == 0;
        in_quotes ^= is_odd(&piece[line..]);
        if ended || !in_quotes {
            return Ok(piece.len() > start);
        }
    }
}

fn count_lines(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}

impl LargeMdp {
    /// Reads UTF-8 text in pieces of about `piece_bytes`.
    pub fn load(
        path: &Path,
        options: &ReadOptions,
        piece_bytes: u64,
    ) -> Result<(Self, Vec<String>)> {
        let mut file = BufReader::new(File::open(path).map_err(|error| Error::io(path, error))?);
        let (mut runs, mut successors, mut probabilities) =
            (Vec::<Run>::new(), Vec::new(), Vec::new());
        // Every piece is read under the text that precedes the first row.
        let (mut names, mut head, mut lines_before) = (Names::default(), String::new(), 0);
        loop {
            let mut piece = head.clone().into_bytes();
            if !read_piece(&mut file, piece_bytes, &mut piece)
                .map_err(|error| Error::io(path, error))?
            {
                break;
            }
            let in_whole_file = |error: Error| {
                let line = lines_before + error.line().unwrap_or(1);
                Error::new("syntax", error.cause()).in_file(path).at_line(line)
            };
            let source = Source::decode(path, piece, options).map_err(in_whole_file)?;
            let (text, mut offset, mut line) = (source.text(), 0, lines_before + 1);
            let table = Table::requiring(&source, &COLUMNS).map_err(in_whole_file)?;
            let visited = names.for_each_transition(&table, |t, row_offset| {
                if head.is_empty() {
                    head = text[..row_offset].to_owned();
                }
                (line, offset) = (line + count_lines(&text[offset..row_offset]), row_offset);
                let (state, action, start) = (t.state, t.action, successors.len() as u32);
                if runs.last().is_none_or(|run| (run.state, run.action) != (state, action)) {
                    runs.push(Run {
                        state,
                        action,
                        start,
                        end: start,
                        line: line as u32,
                        reward: 0.0,
                    });
                }
                if let Some(run) = runs.last_mut() {
                    (run.end, run.reward) = (start + 1, run.reward + t.probability * t.reward);
                }
                successors.push(t.next);
                probabilities.push(t.probability);
            });
            visited.map_err(in_whole_file)?;
            lines_before += count_lines(text) - count_lines(&head);
            if successors.len() > MAX_ENTRIES {
                return Err(Error::new("limit", format!("there are more than {MAX_ENTRIES} rows"))
                    .in_file(path));
            }
        }
        if runs.is_empty() {
            return Err(Error::new("syntax", "there are no rows below the header").in_file(path));
        }

        let (outline, numbers, warning) = names.finish();
        successors.iter_mut().for_each(|next| *next = numbers.targets[*next as usize]);
        for run in &mut runs {
            (run.state, run.action) =
                (numbers.states[run.state as usize], numbers.actions[run.action as usize]);
        }
        runs.sort_unstable_by_key(|run| (run.state, run.action, run.start));
        let model = Self { outline, runs, successors, probabilities, normalize: options.normalize };
        Ok((model, warning.into_iter().collect()))
    }

    /// The names, and what [`Mdp::parts`] gives. Each array is freed once it has been copied.
    pub fn into_parts<T: Real>(self, discount: f64) -> Result<(Mdp, Vec<u32>, Vec<T>)> {
        let Self { outline, runs, successors, probabilities, normalize } = self;
        let pairs = || runs.chunk_by(|a, b| (a.state, a.action) == (b.state, b.action));
        let places = |pair: &[Run]| {
            pair.iter().flat_map(|run| run.start as usize..run.end as usize).collect::<Vec<_>>()
        };
        let (states, pair_count) = (outline.states.len(), pairs().count());

        let mut structure = [states, outline.actions.len(), pair_count, successors.len()]
            .map(|n| n as u32)
            .to_vec();
        let mut counts = vec![0; states];
        pairs().for_each(|pair| counts[pair[0].state as usize] += 1);
        let mut end = 0;
        for count in counts {
            end += count;
            structure.push(end);
        }
        end = 0;
        for pair in pairs() {
            end += pair.iter().map(|run| run.end - run.start).sum::<u32>();
            structure.extend([pair[0].action, end]);
        }
        pairs().for_each(|pair| {
            structure.extend(places(pair).into_iter().map(|place| successors[place]))
        });
        drop(successors);

        let mut numbers = vec![T::from_f64(1.0 - check_discount(discount)?); 1 + pair_count];
        for (index, pair) in pairs().enumerate() {
            let Run { state, action, line, .. } = pair[0];
            let describe = || {
                format!(
                    "state {}, action {}",
                    outline.states[state as usize], outline.actions[action as usize]
                )
            };
            let mut row: Vec<_> =
                places(pair).into_iter().map(|place| probabilities[place]).collect();
            numbers[1 + index] = T::from_f64(
                pair.iter().map(|run| run.reward).sum::<f64>() / row.iter().sum::<f64>(),
            );
            normalize_row(&mut row, normalize, describe)
                .map_err(|error| error.at_line(line as usize))?;
            for probability in row {
                numbers.push(narrow_probability(probability, describe)?);
            }
        }
        Ok((outline, structure, numbers))
    }
}
