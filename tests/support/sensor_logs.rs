//! Logs of simulated plants, which are healthy until a fault starts. Every figure is invented.

use std::f64::consts::TAU;

use surmise::Random;
use surmise_host::healthy::{Findings, Healthy, Readings, learn};

/// One run, with a row each tick.
#[derive(Clone)]
pub struct SensorLog {
    pub names: Vec<String>,
    pub columns: Vec<Vec<f32>>,
}

pub fn normal(random: &mut Random) -> f64 {
    (-2.0 * (1.0 - random.uniform::<f64>()).ln()).sqrt() * (TAU * random.uniform::<f64>()).cos()
}

impl SensorLog {
    /// Sensors `s0`, `s1` and so on.
    pub fn of(rows: impl IntoIterator<Item = Vec<f64>>) -> Self {
        let rows = Vec::from_iter(rows);
        let column = |sensor: usize| rows.iter().map(|row| row[sensor] as f32).collect();
        let sensors = 0..rows[0].len();
        let names = sensors.clone().map(|sensor| format!("s{sensor}")).collect();
        Self { names, columns: sensors.map(column).collect() }
    }

    /// Like a chemical plant: each sensor mixes some of 12 slow causes, and every third one is an
    /// analyser that repeats its last result. From `upset` on, the first cause is off by 5 deviations.
    pub fn process(seed: u64, sensors: usize, rows: usize, upset: usize) -> Self {
        let random = &mut Random::new(seed);
        let memories: [f64; 12] = std::array::from_fn(|_| 0.6 + 0.37 * random.uniform::<f64>());
        let mut mix = |sensor: usize| {
            let is_felt = |cause: usize, draw| cause == sensor % 12 || draw == 0;
            let weight = |cause| if is_felt(cause, random.below(6)) { normal(random) } else { 0.0 };
            (Vec::from_iter((0..12).map(weight)), 0.1 + 0.5 * random.uniform::<f64>())
        };
        let mixes = Vec::from_iter((0..sensors).map(&mut mix));
        let (mut causes, mut last) = (memories.map(|_| normal(random)), vec![0.0; sensors]);
        Self::of((0..rows).map(|row| {
            for (cause, memory) in causes.iter_mut().zip(memories) {
                *cause = memory * *cause + (1.0 - memory * memory).sqrt() * normal(random);
            }
            for (sensor, (weights, noise)) in mixes.iter().enumerate() {
                let felt: f64 = weights.iter().zip(causes).map(|(weight, x)| weight * x).sum();
                let fault = if row >= upset { 5.0 * weights[0] } else { 0.0 };
                if sensor % 3 != 2 || row % 3 == 0 {
                    last[sensor] = 100.0 * sensor as f64 + felt + fault + noise * normal(random);
                }
            }
            last.clone()
        }))
    }

    /// A pump that a tank's level switches, with a daily demand, a row a minute. The sensors are the
    /// switch, level, flow, demand, pressure, current, the motor's temperature in whole degrees, the
    /// air's, and a setpoint. From `worn` on, the pump moves 15% less.
    pub fn waterworks(seed: u64, rows: usize, worn: usize) -> Self {
        let random = &mut Random::new(seed);
        let (mut level, mut on, mut motor, mut whim) = (2.0, 0.0, 20.0f64, 0.0);
        Self::of((0..rows).map(|row| {
            let (day, mut noise) = (TAU * row as f64 / 1440.0, |size: f64| size * normal(random));
            whim = 0.98 * whim + noise(0.1);
            let (demand, air) = (10.0 + 5.0 * day.sin() + whim, 15.0 + 5.0 * (day - 1.0).sin());
            on = if (1.5..3.0).contains(&level) { on } else { f64::from(level < 1.5) };
            let flow = on * (25.0 - level) * if row >= worn { 0.85 } else { 1.0 };
            level += 0.002 * (flow - demand);
            motor += 0.03 * (air + 25.0 * on - motor);
            vec![
                on,
                level + noise(0.01),
                flow + on * noise(0.3),
                demand + noise(0.3),
                1.0 + 0.1 * level + 3.0 * on + noise(0.03),
                on * (12.0 + noise(0.2)),
                (motor + noise(0.1)).round(),
                air + noise(0.1),
                50.0,
            ]
        }))
    }

    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    pub fn row(&self, row: usize) -> Vec<f32> {
        self.columns.iter().map(|column| column[row]).collect()
    }

    /// The same log without this share of its cells.
    pub fn with_dropouts(&self, share: f64) -> Self {
        let (mut log, mut random) = (self.clone(), Random::new(7));
        let cells = log.columns.iter_mut().flatten();
        cells.filter(|_| random.uniform::<f64>() < share).for_each(|cell| *cell = f32::NAN);
        log
    }

    /// Learns from the first so many rows.
    pub fn learn(&self, rows: usize) -> (Healthy, Findings) {
        let columns = self.names.iter().zip(&self.columns);
        let columns = columns.map(|(name, values)| (name.as_str(), &values[..rows])).collect();
        learn(&Readings { columns, ticks: &self.ticks()[..rows], tick: None }, &|| ()).unwrap()
    }

    pub fn ticks(&self) -> Vec<u64> {
        (0..self.rows()).map(|row| u64::from(row > 0)).collect()
    }

    /// Each row's score on a device, and the sensor most to blame.
    pub fn watch(&self, model: &Healthy) -> Vec<(f32, usize)> {
        let columns = Vec::from_iter(self.columns.iter().map(Vec::as_slice));
        let mut verdicts = Vec::new();
        let replay = model.parts().replay(&columns, &self.ticks(), |_, verdict| {
            verdicts.push((verdict.score, verdict.worst as usize));
        });
        replay.map(|()| verdicts).unwrap()
    }

    /// These rows, with their numbers as `tick`.
    pub fn csv(&self, rows: impl IntoIterator<Item = usize>) -> String {
        let line = |row: usize| {
            let cells: String = self.row(row).iter().map(|cell| format!(",{cell}")).collect();
            format!("{row}{cells}\n")
        };
        format!("tick,{}\n", self.names.join(",")) + &rows.into_iter().map(line).collect::<String>()
    }
}
