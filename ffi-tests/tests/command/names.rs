//! Awkward names stay text in everything that is written.

use surmise_ffi_tests::run;
use surmise_testing::repository;

use crate::Desk;

const NAMES: [&str; 14] = [
    "café",
    "a b",
    "a_b",
    "A-B",
    "say \"hi\"",
    "it's",
    "*/ x",
    "<b>&",
    "9lives",
    "=1+1",
    "int",
    "count",
    "image_bytes",
    "温度",
];

fn escaped(name: &str) -> String {
    name.replace('&', "&amp;").replace('<', "&lt;")
}

/// A chain in which every name is a variable, and a state of each.
fn write_network(desk: &Desk) {
    let outcomes: String =
        NAMES.iter().map(|name| format!("<OUTCOME>{}</OUTCOME>", escaped(name))).collect();
    let row = "0.25 0.75 ".to_owned() + &"0 ".repeat(NAMES.len() - 2);
    let mut text = "<BIF VERSION=\"0.3\"><NETWORK><NAME>*/</NAME>".to_owned();
    for (index, name) in NAMES.map(escaped).iter().enumerate() {
        let (given, rows) = match index {
            0 => (String::new(), 1),
            _ => (format!("<GIVEN>{}</GIVEN>", escaped(NAMES[index - 1])), NAMES.len()),
        };
        text += &format!("<VARIABLE><NAME>{name}</NAME>{outcomes}</VARIABLE>");
        let table = format!("<TABLE>{}</TABLE>", row.repeat(rows));
        text += &format!("<DEFINITION><FOR>{name}</FOR>{given}{table}</DEFINITION>");
    }
    desk.write("names.xml", text + "</NETWORK></BIF>");
}

fn write_mdp(desk: &Desk) {
    let row = |name: &&str| format!("\"{0}\",\"{0}\",\"{0}\",1,1\n", name.replace('"', "\"\""));
    let rows: String = NAMES.iter().map(row).collect();
    desk.write("names.csv", format!("state,action,next_state,probability,reward\n{rows}"));
}

#[test]
fn generated_c_compiles() {
    let desk = Desk::new();
    write_network(&desk);
    write_mdp(&desk);
    desk.json("compile names.xml -o '3 odd-name'");
    desk.json("compile names.csv -o int --discount 0.5");
    let program = "#include \"surmise.h\"\n#include \"3 odd-name.h\"\n#include \"int.h\"\n\
        int main(void) { return MODEL_3_ODD_NAME_A_B != 1 || MODEL_3_ODD_NAME_A_B_3 != 3 || INT_STATE_COUNT != 14\
        || model_3_odd_name_image[0] != int_image[0]; }\n";
    desk.write("main.c", program);
    for compiler in ["cc -std=c99", "c++ -xc++ -std=c++11"] {
        let include = repository("include");
        run(&mut desk.shell(&format!(
            "{compiler} -pedantic -Wall -Wextra -Werror -I{include:?} *.c && ./a.out"
        )));
    }
}

#[test]
fn pictures_and_xml_are_valid() {
    let desk = Desk::new();
    write_network(&desk);
    write_mdp(&desk);
    for (arguments, file) in [
        ("draw names.xml -o", "network.svg"),
        ("draw names.csv -o", "mdp.svg"),
        ("convert names.xml", "again.xml"),
    ] {
        desk.json(&format!("{arguments} {file}"));
        let text = desk.read(file);
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(&text, options).unwrap();
        let texts: Vec<_> = document.descendants().filter_map(|node| node.text()).collect();
        let has_all = NAMES.iter().all(|name| texts.iter().any(|text| text.contains(name)));
        assert!(has_all || file.ends_with("xml"), "{file}");
    }
    let [again, first] = ["again", "names"].map(|name| desk.json(&format!("infer {name}.xml")));
    assert_eq!(again["marginals"], first["marginals"]);
}

#[test]
fn a_spreadsheet_sees_no_formula_and_we_read_the_name_back() {
    let desk = Desk::new();
    write_mdp(&desk);
    desk.json("solve names.csv --discount 0.5 -o policy.csv");
    assert!(desk.read("policy.csv").contains("\n'=1+1,'=1+1"));
    let evaluated = desk.json("evaluate names.csv --discount 0.5 --policy policy.csv");
    assert!(evaluated["values"]["=1+1"].is_number());
}
