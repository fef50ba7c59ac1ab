//! The Python package as pip installs it, in new environments outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use surmise_ffi_tests::{QUICK_BUILD, git_copy, run, scratch};
use surmise_testing::{Value, repository};

const MAIN_JOB: &str = r#"
import importlib.resources, surmise
network = surmise.load("burglar.bif")
print(f"{network.infer(given={'Alarm': 'yes'}).marginals['Burglary']['yes']:.4f}")
mdp = surmise.Mdp.from_arrays([[[0, 1], [0, 1]]], [[1], [2]])
print(mdp.solve(discount=0.5).values.round(6))
mdp.compile("out/two", discount=0.5)
assert all((importlib.resources.files("surmise") / own).is_file() for own in ("py.typed", "_native.pyi"))
"#;

/// Installs what `pip` is told to, and then works with no other program on the path.
fn install_and_use(folder: &Path, install: impl FnOnce(&mut Command) -> &mut Command) {
    run(Command::new("python3").args(["-m", "venv", "venv"]).current_dir(folder));
    let programs = folder.join("venv/bin");
    run(install(Command::new(programs.join("pip")).args(["install", "-q"]).current_dir(folder)));
    fs::copy(repository("examples/models/burglar.bif"), folder.join("burglar.bif")).unwrap();
    let alone = |name: &str, arguments: &[&str]| {
        let mut command = Command::new(programs.join(name));
        run(command.args(arguments).env_clear().env("PATH", &programs).current_dir(folder))
    };
    assert_eq!(alone("python", &["-c", MAIN_JOB]), "0.3736\n[3. 4.]\n");
    let image: Value = alone("surmise", &["info", "out/two.smi", "--json"]).parse().unwrap();
    assert_eq!((image["holds"].as_str(), image["states"].as_u64()), (Some("mdp"), Some(2)));
}

/// One test, so that the second build finds other people's crates built.
#[test]
fn pip_installs_a_wheel_with_no_rust_and_builds_from_a_git_url() {
    let (build, folders) = (scratch().join("pip"), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    let [by_wheel, by_url] = folders.each_ref().map(|folder| folder.path());
    let mut make = Command::new("make");
    make.arg("wheel").arg(format!("WHEELS={}", by_wheel.display())).current_dir(repository(""));
    run(make.envs(QUICK_BUILD).env("CARGO_TARGET_DIR", &build));
    let wheels: Vec<_> = fs::read_dir(by_wheel).unwrap().map(|file| file.unwrap().path()).collect();
    let [wheel] = &wheels[..] else { panic!("{wheels:?}") };
    assert!(wheel.to_str().unwrap().contains("-cp310-abi3-"), "{wheel:?}");
    install_and_use(by_wheel, |pip| {
        pip.arg("--only-binary=:all:").arg(wheel).env("PATH", by_wheel.join("venv/bin"))
    });

    let url = format!("git+file://{}#subdirectory=python", git_copy().display());
    install_and_use(by_url, |pip| pip.arg(url).envs(QUICK_BUILD).env("CARGO_TARGET_DIR", &build));
}
