//! The habits of other writers: their orders of tables, their names and their digits.

use surmise::Random;
use surmise_host::bayes::{Network, answer};
use surmise_host::{Model, ModelKind, ReadOptions, Result, TableOrder};
use surmise_testing::{assert_all_near, assert_fault, assert_near, data};

use crate::parse;

fn parse_with(extension: &str, text: &str, set: impl Fn(&mut ReadOptions)) -> Result<Network> {
    let mut options = ReadOptions::default();
    set(&mut options);
    let model = Model::parse(format!("test.{extension}"), text.as_bytes(), &options)?;
    Ok(model.get::<Network>().unwrap().clone())
}

fn priors(network: &Network) -> Vec<Vec<f64>> {
    answer::<f64>(network, &[]).unwrap().marginals
}

fn spaced(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// Variables 0 to 2 are roots, and the parents of variable 3 in any order.
struct Family {
    sizes: [usize; 4],
    listed: [usize; 3],
    priors: [Vec<f64>; 3],
    /// By the states of variables 0, 1 and 2, as digits in base 4.
    rows: Vec<Vec<f64>>,
}

impl Family {
    fn new(random: &mut Random) -> Self {
        let sizes = [(); 4].map(|()| 2 + random.below(3) as usize);
        let listed = [[2, 0, 1], [0, 1, 2], [1, 0, 2], [1, 2, 0]][random.below(4) as usize];
        let mut row = |states: usize| {
            let weights: Vec<_> = (0..states).map(|_| 0.1 + random.uniform::<f64>()).collect();
            weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect()
        };
        let priors = [0, 1, 2].map(|root| row(sizes[root]));
        Self { sizes, listed, priors, rows: (0..64).map(|_| row(sizes[3])).collect() }
    }

    /// Each assignment of the variables, the last of `order` fastest, with its entry.
    fn entries(&self, order: [usize; 4]) -> impl Iterator<Item = ([usize; 4], f64)> {
        (0..self.sizes.iter().product()).map(move |mut index: usize| {
            let mut states = [0; 4];
            for variable in order.into_iter().rev() {
                (states[variable], index) =
                    (index % self.sizes[variable], index / self.sizes[variable]);
            }
            (states, self.rows[16 * states[0] + 4 * states[1] + states[2]][states[3]])
        })
    }

    fn table(&self, order: TableOrder) -> String {
        let [a, b, c] = self.listed;
        let order = match order {
            TableOrder::PyAgrum => [c, b, a, 3],
            TableOrder::Pgmpy => [3, c, b, a],
            _ => [a, b, c, 3],
        };
        spaced(self.entries(order).map(|entry| entry.1))
    }

    fn uai(&self, order: TableOrder, after_sizes: &str, after_scope: &str) -> String {
        let scopes = ["1 0", "1 1", "1 2", &format!("4 {} 3", spaced(self.listed))];
        let scopes = scopes.map(|scope| format!("{scope}{after_scope}\n")).concat();
        let roots = self.priors.each_ref().map(|row| format!("{}\n{}\n", row.len(), spaced(row)));
        let (sizes, entries) = (spaced(self.sizes), self.sizes.iter().product::<usize>());
        format!(
            "BAYES\n4\n{sizes}{after_sizes}\n4\n{scopes}\n{}{entries}\n{}",
            roots.concat(),
            self.table(order)
        )
    }

    fn xdsl(&self, order: TableOrder, comment: &str, app: &str) -> String {
        let node = |variable: usize, parents: String, table: String| {
            let states = (0..self.sizes[variable]).map(|state| format!("<state id='s{state}'/>"));
            format!(
                "<cpt id='v{variable}'>{}{parents}<probabilities>{table}</probabilities></cpt>",
                spaced(states)
            )
        };
        let roots = [0, 1, 2].map(|root| node(root, String::new(), spaced(&self.priors[root])));
        let parents =
            format!("<parents>{}</parents>", spaced(self.listed.map(|v| format!("v{v}"))));
        let nodes = roots.concat() + &node(3, parents, self.table(order));
        format!(
            "<!-- {comment} --><smile><nodes>{nodes}</nodes><extensions><genie app='{app}'/></extensions></smile>"
        )
    }

    #[track_caller]
    fn check(&self, read: Result<Network>) {
        let mut expected = vec![0.0; self.sizes[3]];
        for (states, entry) in self.entries([0, 1, 2, 3]) {
            expected[states[3]] +=
                entry * (0..3).map(|v| self.priors[v][states[v]]).product::<f64>();
        }
        assert_all_near(&priors(&read.unwrap())[3], &expected, 1e-12);
    }
}

#[test]
fn each_writers_order_is_recognised_or_asked_for() {
    use TableOrder::{Pgmpy, PyAgrum, Standard};
    const CREATED: &str = "This network was created by pyAgrum 3.3.1";
    for seed in 0..100 {
        let family = Family::new(&mut Random::new(seed));
        family.check(parse("uai", &family.uai(Standard, "", "")));
        family.check(parse("uai", &family.uai(Pgmpy, "", "")));
        family.check(parse("uai", &family.uai(PyAgrum, " ", "   # name")));
        family.check(parse("xdsl", &family.xdsl(Standard, "for pyAgrum", "GeNIe 4.1")));
        family.check(parse("xdsl", &family.xdsl(PyAgrum, CREATED, "aGrUM 3.3.1")));
        family.check(parse("xdsl", &family.xdsl(PyAgrum, "", "aGrUM 1.9.0")));
        for order in [Standard, PyAgrum] {
            for (extension, text) in [
                ("uai", family.uai(order, "", " # name")),
                ("xdsl", family.xdsl(order, "", "aGrUM 3.10.0")),
                ("xdsl", family.xdsl(order, CREATED, "GeNIe 4.1")),
            ] {
                let error = parse(extension, &text).unwrap_err();
                assert!(error.cause().contains("--table-order pyagrum"), "{error}");
                family.check(parse_with(extension, &text, |o| o.table_order = Some(order)));
            }
        }
    }
}

#[test]
fn the_real_libraries_files_hold_the_networks_that_they_were_given() {
    let load = |name: &str, table_order| {
        let mut options = ReadOptions::default();
        options.table_order = table_order;
        let model = Model::load_with(surmise_testing::find_data(name).unwrap(), &options)?;
        // Some of the writers number the variables anew.
        let mut all = priors(model.get().unwrap()).concat();
        all.sort_by(f64::total_cmp);
        Result::Ok(all)
    };
    let _ = data!("bn/formats");
    for name in ["pgmpy-survey.uai", "pyagrum-survey.uai", "pyagrum-survey.xdsl"] {
        let read = load(&format!("bn/formats/nonconforming/{name}"), None).unwrap();
        assert_all_near(&read, &load("bn/survey.bif", None).unwrap(), 1e-12);
    }
    let dog = "bn/formats/nonconforming/agrum-dog-comments.uai";
    assert_eq!(load(dog, None).unwrap_err().kind(), "ambiguous");
    let expected = load("bn/formats/javabayes-dog.bif", None).unwrap();
    assert_all_near(&load(dog, Some(TableOrder::PyAgrum)).unwrap(), &expected, 1e-12);
}

#[test]
fn tables_that_sum_to_one_in_two_orders_are_in_doubt_only_in_pgmpys_layout() {
    let text = "BAYES\n2\n3 3\n2\n1 0\n2 0 1\n\n3\n1 0 0\n9\n0.7 0.2 0.1 0.1 0.7 0.2 0.2 0.1 0.7";
    assert!(parse("uai", text).unwrap_err().cause().contains("--table-order pgmpy"));
    let read = |order| parse_with("uai", text, |o| o.table_order = Some(order)).unwrap();
    assert_all_near(&priors(&read(TableOrder::Pgmpy))[1], &[0.7, 0.1, 0.2], 1e-12);
    let ours = read(TableOrder::Standard).write("uai").unwrap();
    assert_all_near(&priors(&parse("uai", &ours).unwrap())[1], &[0.7, 0.2, 0.1], 1e-12);
}

#[test]
fn uai_rows_far_from_one_need_folded_evidence_or_a_flag() {
    let text = |table: &str| format!("BAYES 2 2 2 2 1 0 2 0 1 2 0.5 0.5 4 {table}");
    let log_evidence =
        |network: Result<Network>| answer::<f64>(&network.unwrap(), &[]).unwrap().log_evidence;
    assert_near(log_evidence(parse("uai", &text("0.9 0 0.3 0"))), 0.6f64.ln(), 1e-12, "folded");
    for (slip, total) in [("0.9 0.01 0.3 0.7", 0.955f64), ("9 0 3 0", 6.0)] {
        let error = parse("uai", &text(slip)).unwrap_err();
        assert!(error.cause().contains("--normalize") && error.cause().contains("--table-order"));
        let as_written =
            parse_with("uai", &text(slip), |o| o.table_order = Some(TableOrder::Standard));
        assert_near(log_evidence(as_written), total.ln(), 1e-12, slip);
        assert_eq!(log_evidence(parse_with("uai", &text(slip), |o| o.normalize = true)), 0.0);
    }
}

#[test]
fn strengths_give_each_state_its_row_except_from_our_first_writer() {
    let text = |strengths: &[usize], app: &str| {
        format!(
            "<smile><nodes><cpt id='A'><state id='a'/><state id='b'/><state id='c'/><state id='d'/>
             <probabilities>0.1 0.2 0.3 0.4</probabilities></cpt>
             <noisymax id='C'><state id='yes'/><state id='no'/><parents>A</parents>
             <strengths>{}</strengths><parameters>0.9 0.1 0.5 0.5 0.2 0.8 0 1 0 1</parameters>
             </noisymax></nodes><extensions><genie app='{app}'/></extensions></smile>",
            spaced(strengths)
        )
    };
    let chances = |text: &str| -> Vec<f64> {
        parse("xdsl", text).unwrap().table(1).unwrap().into_iter().step_by(2).collect()
    };
    let rows = [0.9, 0.5, 0.2, 0.0];
    let lists = (0..256).map(|code: usize| [0, 2, 4, 6].map(|shift| code >> shift & 3));
    for strengths in lists.filter(|list| (0..4).all(|row| list.contains(&row))) {
        let expected = strengths.map(|row| rows[row]);
        assert_all_near(&chances(&text(&strengths, "GeNIe")), &expected, 1e-15);
        let inverse = [0, 1, 2, 3].map(|row| strengths.iter().position(|&r| r == row).unwrap());
        assert_all_near(&chances(&text(&inverse, "Surmise")), &expected, 1e-15);
        let written = parse("xdsl", &text(&strengths, "GeNIe")).unwrap().write("xdsl").unwrap();
        assert!(written.contains("0.0 1.0 0.0 1.0</parameters>"), "the inactive row is last");
        assert_all_near(&chances(&written.replace("Surmise", "GeNIe")), &expected, 1e-15);
    }
}

#[test]
fn unquoted_names_may_have_spaces_and_brackets() {
    let bif = "variable Oil (bar) { type discrete [2] { (-0.5, 1.5], [1.5;inf[ }; }
        variable Fan speed { type discrete [2] { very low, not  so low }; }
        variable Fan { type discrete [2] { off on }; }
        variable\u{a0}Too hot { type discrete [2] { >=80 °C, \"<80 \" }; }
        probability ( Oil (bar) ) { table 1/4, 3/4; }
        probability ( Fan speed ) { table 50%, 50%; }
        probability ( Fan Fan speed ) { (very low) 1, 0; (not so low) 0, 1; }
        probability ( Too hot | Oil (bar), Fan speed ) {
          ( (-0.5, 1.5], very low ) 0.8, 0.2; ( [1.5;inf[, very low ) 0.4, 0.6; default 0, 1; }";
    let net = "node Oil (bar){ states = ((-0.5, 1.5] [1.5;inf[ ); }
        node Fan speed{ states = (\"very low  \" \"not so low\"); }
        node Fan { states = (off on); } node Too hot { states = (\">=80 °C\" <80); }
        potential (Oil (bar) |) { data = (1 3); } potential (Fan speed) { data = (1 1); }
        potential (Fan | Fan speed) { data = (1 0 0 1); }
        potential (Too hot | Oil (bar) Fan speed) { data = (8 2 0 1 4 6 0 1); }";
    let expected = parse("bif", bif).unwrap();
    assert_eq!(expected.names()[..], ["Oil (bar)", "Fan speed", "Fan", "Too hot"]);
    let states: Vec<_> = expected.variables().iter().map(|v| v.states.join("|")).collect();
    assert_eq!(states, ["(-0.5, 1.5]|[1.5;inf[", "very low|not so low", "off|on", ">=80 °C|<80"]);
    assert_all_near(&priors(&expected)[3], &[0.25, 0.75], 1e-15);
    assert_eq!(parse("net", net).unwrap(), expected);

    let xdsl = expected.write("xdsl").unwrap().replace("Fan_speed", "Fan speed");
    assert_eq!(parse("xdsl", &xdsl).unwrap().variables(), expected.variables());
    let twice = format!("{net} node speed {{ states = (a); }}");
    assert_eq!(parse("net", &twice).unwrap_err().kind(), "ambiguous");
    assert!(parse("net", &net.replace("(Fan | Fan speed)", "(Fan Too hot)")).is_err());
}

#[test]
fn padding_letter_case_and_the_form_of_a_number_or_an_accent_do_not_matter() {
    let bif = "variable \" Débit \" { type discrete [2] { \"0.0 \", \" 1.0\" }; }
        variable B { type discrete [2] { \"no  \", yes }; }
        probability (\"de\u{301}bit\") { table 0.25, 0.75; }
        probability (B | \"Débit \") { (1) 0.5, 0.5; (\"0\") 1, 0; }";
    let xml = "<NETWORK><VARIABLE><NAME> Débit </NAME><OUTCOME>0.0 </OUTCOME><OUTCOME>1.0</OUTCOME></VARIABLE>
        <VARIABLE><NAME>B</NAME><OUTCOME> no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
        <DEFINITION><FOR>DÉBIT</FOR><TABLE>0.25,0.75</TABLE></DEFINITION>
        <DEFINITION><FOR>B</FOR><GIVEN>Débit</GIVEN><TABLE>1 0 0.5 0.5</TABLE></DEFINITION></NETWORK>";
    let read = parse("bif", bif).unwrap();
    assert_eq!(read.names()[0], "Débit");
    assert_eq!(read.variables()[1].states, ["no", "yes"]);
    assert_eq!(read.variables()[1].numbers, [1.0, 0.0, 0.5, 0.5]);
    assert_eq!(parse("xml", xml).unwrap(), read);
}

#[test]
fn a_row_is_rescaled_only_if_its_digits_explain_its_sum() {
    let third =
        "variable A { type discrete [3] { a, b, c }; } probability (A) { table 0.25, 0.25, 0.5; }";
    let clean = parse("bif", third).unwrap();
    for extension in ["bif", "xml", "xdsl", "uai"] {
        let with = |row: &str| {
            let text = clean.write(extension).unwrap().replace("0.25, ", "0.25 ");
            parse(extension, &text.replace("0.25 0.25 0.5", row))
        };
        for row in ["0.333 0.333 0.333", "0.33 0.33 0.33", "3.33e-1 33.3% 0.333"] {
            assert_all_near(&with(row).unwrap().variables()[0].numbers, &[1.0 / 3.0; 3], 1e-15);
        }
        for row in ["0.3 0.3 0.3", "0.330 0.330 0.330", "0.33 0.33 0.32"] {
            assert!(with(row).unwrap_err().cause().contains("--normalize"), "{extension} {row}");
        }
    }
}

#[test]
fn a_potential_with_no_data_is_uniform_only_if_asked() {
    let text = "node A { states = (a b); }\npotential (A) { dta = (0.9 0.1); }";
    assert_fault(parse("net", text).unwrap_err(), 2, "A has no data");
    let uniform = parse_with("net", text, |options| options.normalize = true).unwrap();
    assert_eq!(uniform.variables()[0].numbers, [0.5, 0.5]);
}
