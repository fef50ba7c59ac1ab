//! Diagnoses a pump on a Cortex-M4F.

#![no_std]
#![no_main]

use cortex_m as _;
use defmt_semihosting as _;
use surmise::bayes::{JunctionTree, PlanView};
use surmise::{Image, Progress};

include!(concat!(env!("OUT_DIR"), "/pump.rs"));

fn diagnose() -> surmise::Result<()> {
    let image = Image::new(IMAGE)?;
    let names = image.names()?;
    let mut memory = [0; MEMORY_WORDS];
    let mut pump = JunctionTree::new(PlanView::from_image(image)?, &mut memory)?;

    for (sensor, reading) in [("Noise", "loud"), ("Heat", "hot")] {
        let variable = names.find(0, sensor)?;
        pump.observe(variable, names.find(1 + variable, reading)?)?;
    }
    while pump.run(100)? == Progress::Pending {
        // The rest of the control loop goes here.
    }
    let mut wear = [0.0; 3];
    pump.marginal(names.find(0, "Wear")?, &mut wear)?;
    defmt::info!("P(severe wear) = {}", wear[2]);
    defmt::info!("a reading out of range gives {}", pump.observe(0, 7));
    defmt::info!("an unknown name gives {}", names.find(0, "Smell"));
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    semihosting::process::exit(diagnose().is_err().into())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    semihosting::process::exit(2)
}
