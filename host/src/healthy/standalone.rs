//! A healthy monitor as C that needs no library. It has the image's numbers, and gives the same bits.

use std::fmt::Write;

use itertools::Itertools;
use surmise::Error;
use surmise::healthy::internal::{FAR_BLAME, FAR_TICKS, HIGHEST_SCORE, KEPT};

use super::compile::Parts;
use super::model::Healthy;
use crate::compiled::Sizes;
use crate::output::c_code::{Helpers, Standalone, comment, named, opening, wrapped};
use crate::output::c_source::{Macros, guarded, with_c_linkage};
use crate::{CompileOptions, Compiled, Constant, Result};

/// Bytes of code, from GCC at `-O2` for a Cortex-M4F, rounded up.
const CODE_BYTES: usize = 1_100;
/// The sizes of `struct sensor` and of `model_sensor`.
const SENSOR_FLASH_BYTES: usize = 60;
const SENSOR_RAM_BYTES: usize = 28;

const TYPES: &str = "\
#ifdef __AVR__
#define READ_FLOAT(stored) pgm_read_float(&(stored))
#else
#define READ_FLOAT(stored) (stored)
#endif

struct term {
    /* From `first`, there is a regression for each set of the parents that have a reading. */
    uint16_t first, parents[2];
    /* The shares of its level that are blamed on the sensor and on each parent. */
    float shares[3];
};

struct sensor {
    /* The ticks for which a reading is remembered. */
    uint32_t patience;
    /* How to standardise a reading, what is then far out, and what a missed tick adds to a tolerance. */
    float mean, factor, reach, widening;
    /* Within a tick, and across ticks. */
    struct term terms[2];
};
";

const DECLARATIONS: &str = "\
typedef struct model_sensor {
    float value, trust, levels[2], blame;
    uint32_t age, far_ticks;
} model_sensor;

/* What is carried from tick to tick. A zeroed state is before a run's first tick. */
typedef struct model_state {
    /* The last never has a reading, and stands for no parent. */
    model_sensor sensors[MODEL_SENSOR_COUNT + 1];
} model_state;

typedef struct model_verdict {
    /* How unlike the healthy machine the tick is, from 0 to 100. */
    float score;
    /* 1 if the score is above 1, and the sensor that is most to blame for it. */
    uint32_t alarm, worst;
} model_verdict;

/* Scores a tick, given a reading or NaN for each sensor. Each function returns 0, or the fault. */
int32_t model_tick(model_state *state, const float *readings, model_verdict *verdict);

/* Writes each sensor's blame for the last tick's score. */
int32_t model_blame(const model_state *state, float *blame);

/* Lets time pass, exactly as so many ticks with no readings would. */
int32_t model_skip(model_state *state, uint32_t ticks);
";

#[derive(Debug)]
struct MonitorCode {
    parts: Parts,
    constants: Vec<Constant>,
}

pub(super) fn compile(model: &Healthy, options: &CompileOptions) -> Result<Compiled> {
    let (parts, sensors) = (model.parts(), model.sensors.len());
    let sizes = Sizes {
        flash_bytes: CODE_BYTES
            + SENSOR_FLASH_BYTES * sensors
            + size_of_val(&parts.regressions[..]),
        memory_bytes: SENSOR_RAM_BYTES * (sensors + 1),
        work: model.work(),
    };
    let code = MonitorCode { parts, constants: model.constants() };
    Compiled::standalone(code, sizes, &[&model.names], options)
}

fn floats(numbers: &[f32]) -> String {
    numbers.iter().map(|number| format!("{number:e}f")).join(", ")
}

impl MonitorCode {
    fn tables(&self) -> String {
        let Parts { links, scales, regressions } = &self.parts;
        let line = |text: String| wrapped("    ", "     ", text.split(' '));
        let mut text = format!("#define FAR_TICKS {FAR_TICKS}u\n");
        for (name, value) in
            [("KEPT", KEPT), ("HIGHEST_SCORE", HIGHEST_SCORE), ("FAR_BLAME", FAR_BLAME)]
        {
            writeln!(text, "#define {name} {value:?}f").unwrap();
        }
        text += &format!("\n{TYPES}\nstatic const struct sensor sensors[] STORED = {{\n");
        let term = |links: &[u32], shares: &[f32]| {
            format!("{{{}, {{{}, {}}}, {{{}}}}}", links[0], links[1], links[2], floats(shares))
        };
        for (links, scales) in links.iter().zip(scales) {
            let (within, across) =
                (term(&links[1..4], &scales[4..7]), term(&links[4..], &scales[7..]));
            text += &line(format!(
                "{{{}u, {}, {{{within}, {across}}}}},",
                links[0],
                floats(&scales[..4])
            ));
        }
        text += "};\n\n";
        text += &comment(
            "",
            "The error that adds 1 to a level, the intercept, and the weights of the last reading and the parents.",
        );
        text += "static const float regressions[][5] STORED = {\n";
        text.extend(
            regressions.iter().map(|regression| line(format!("{{{}}},", floats(regression)))),
        );
        text + "};\n\n"
    }
}

impl Standalone for MonitorCode {
    fn files(&self, name: &str) -> Result<[String; 2]> {
        let (code, mut helpers) = (self.tables() + include_str!("monitor.c"), Helpers::default());
        helpers.read(include_str!("../bayes/standalone/c/common.c"));
        let macros = helpers.needed_by("STORED READ16 READ32").0;
        let source = opening(name)? + &macros + &named(&code, name);

        let mut macros = Macros::new(name);
        let mut header =
            comment("", "The one fault, with the code that the Surmise library gives it.");
        let (fault, code) = (macros.claim("null_pointer"), Error::NullPointer.code());
        writeln!(header, "#define {fault} ({code})").unwrap();
        header += &macros.define_all(&self.constants);
        header += &format!("\n{}", with_c_linkage(&named(DECLARATIONS, name)));
        Ok([source, guarded(name, &header)])
    }
}
