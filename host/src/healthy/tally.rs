//! Judging alarms and scores against labels.

/// Rows by whether they alarmed, for each kind of row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    healthy: [usize; 2],
    faulty: [usize; 2],
    unlabelled: [usize; 2],
}

/// There is no rate of nothing.
fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

impl Tally {
    pub fn add(&mut self, alarm: bool, is_faulty: Option<bool>) {
        let counts = match is_faulty {
            Some(true) => &mut self.faulty,
            Some(false) => &mut self.healthy,
            None => &mut self.unlabelled,
        };
        counts[usize::from(alarm)] += 1;
    }

    pub fn rows(&self) -> usize {
        [self.healthy, self.faulty, self.unlabelled].as_flattened().iter().sum()
    }

    pub fn alarm_rate(&self) -> Option<f64> {
        share(self.healthy[1] + self.faulty[1] + self.unlabelled[1], self.rows())
    }

    pub fn false_alarm_rate(&self) -> Option<f64> {
        share(self.healthy[1], self.healthy.iter().sum())
    }

    pub fn miss_rate(&self) -> Option<f64> {
        share(self.faulty[0], self.faulty.iter().sum())
    }

    pub fn f1(&self) -> Option<f64> {
        let [missed, found] = self.faulty;
        share(2 * found, 2 * found + missed + self.healthy[1]).filter(|_| missed + found > 0)
    }
}

/// The chance that a faulty row scores above a healthy one, with ties as a half, if there are both.
pub fn auc(mut rows: Vec<(f64, bool)>) -> Option<f64> {
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut healthy, mut faulty, mut wins) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        let faults = tied.iter().filter(|row| row.1).count() as f64;
        let others = tied.len() as f64 - faults;
        wins += faults * (healthy + others / 2.0);
        (healthy, faulty) = (healthy + others, faulty + faults);
    }
    (healthy * faulty > 0.0).then(|| wins / (healthy * faulty))
}
