//! Between Python's floats and a chip's numbers, which are `f32`s or integers in which 65,536 is 1.

use surmise::agents::{Fallback, Rate};
use surmise::{Decision, Reason};

const ONE: f64 = 65_536.0;

pub trait Number: Copy {
    /// The nearest that there is.
    fn near(real: f64) -> Self;
    fn real(self) -> f64;
}

impl Number for f32 {
    fn near(real: f64) -> Self {
        real as f32
    }

    fn real(self) -> f64 {
        self.into()
    }
}

macro_rules! fixed_point {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            fn near(real: f64) -> Self {
                (real * ONE).round() as Self
            }

            fn real(self) -> f64 {
                self as f64 / ONE
            }
        }
    )*};
}
fixed_point!(i32, u32, i64);

/// The action, the reason, the value and the visits.
pub type Record = (u32, &'static str, f64, u32);

pub fn record<T: Number>(decision: Decision<T>) -> Record {
    let reason = match decision.reason {
        Reason::Exploring => "exploring",
        Reason::Wandering => "wandering",
        Reason::Deferring => "deferring",
        Reason::TargetUnreachable => "target_unreachable",
        _ => "exploiting",
    };
    (decision.action, reason, decision.value.real(), decision.visits)
}

/// The existing controller's action, the least visits and the margin.
pub type Restraint = (u32, u32, f64);

pub fn fallback((action, min_visits, margin): Restraint) -> Fallback {
    Fallback::new(action, min_visits, f32::near(margin))
}

pub fn rate<T: Number>(kind: &str, parameter: f64) -> Rate<T> {
    match kind {
        "constant" => Rate::Constant(T::near(parameter)),
        "polynomial" => Rate::Polynomial(T::near(parameter)),
        "harmonic" => Rate::Harmonic,
        _ => Rate::RescaledLinear,
    }
}
