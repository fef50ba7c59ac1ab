//! The example of derived and far readings.

use crate::repository;

pub fn mill() -> String {
    std::fs::read_to_string(repository("examples/models/mill.bif")).unwrap()
}

/// The mill in two slices, in which a strain lasts. A formula's operands may be written with their suffix.
pub fn mill_over_time(operand_suffix: bool) -> String {
    let text = mill();
    let (head, body) = text.split_at(text.find("variable strain").unwrap());
    let slice = |suffix: &str| {
        let line = |line: &str| {
            let has_names = !line.starts_with(' ') || (operand_suffix && line.contains("formula"));
            let names = ["strain", "speed", "torque", "air", "spindle", "power", "rise"];
            let names = names.iter().filter(|_| has_names);
            names.fold(format!("{line}\n"), |line, name| {
                line.replace(name, &format!("{name}{suffix}"))
            })
        };
        body.lines().map(line).collect::<String>()
    };
    let lasting = "( strain_t | strain_0 ) {\n  (normal) 0.99, 0.01;\n  (high) 0.1, 0.9;";
    head.to_owned()
        + &slice("_0")
        + &slice("_t").replace("( strain_t ) {\n  table 0.95, 0.05;", lasting)
}
