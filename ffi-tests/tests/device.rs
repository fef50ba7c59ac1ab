//! Situations that a controller meets in years with the default options. Each program in
//! `c/device/` opens with what is right, and why.

use surmise_ffi_tests::{Board, Program};

/// The Cortex-M0 has too little RAM for these programs.
const SHORT: &[Board] = &[Board::Host, Board::M4F, Board::Rv32];
const LONGER: &[Board] = &[Board::Host, Board::M4F];
const LONGEST: &[Board] = &[Board::Host];

fn case(name: &str) -> Program {
    Program::new(&format!("case-{name}"))
        .source(format!("ffi-tests/c/device/{name}.c"))
        .using_doubles()
}

macro_rules! cases {
    ($($boards:ident: $($name:ident),*;)*) => {
        $($(
            #[test]
            fn $name() {
                case(stringify!($name)).run_on($boards);
            }
        )*)*
    };
}

cases! {
    SHORT: default_deferring, flash_program_units, flash_torn_read, flash_worn_slot, rare_disaster,
        refused_init, reload_discount, reward_range, shadow_mode, warm_start_hazard;
    LONGER: flash_save_while_learning, frozen_optimist, q_long_horizon, stale_successors,
        successor_overflow;
    LONGEST: model_old_age, noisy_arms, q_old_age, uct_reward_scale, varying_masks;
}

#[test]
fn filter_rare_hazard() {
    let model = "ffi-tests/c/device/filter_rare_hazard.bif";
    case("filter_rare_hazard").model("model", model, &[]).run_on(LONGEST);
}
