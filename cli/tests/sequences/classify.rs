use std::path::Path;

use surmise::classify::{Classifier, Events, NaiveBayes};
use surmise::snapshot::{Snapshot, Store};
use surmise::{Image, Progress, Random};
use surmise_host::input::{Source, Table};
use surmise_testing::{
    Folder, Json, Value, assert_all_near, assert_fault, assert_near, data, read_image, read_json,
    repository,
};

use crate::assert_close;

const METHODS: [(&str, &str); 3] = [
    ("multinomial", "multinomial_nb"),
    ("bernoulli", "bernoulli_nb"),
    ("logistic", "logistic_regression"),
];

fn rows(path: &Path) -> Vec<[String; 2]> {
    let (source, mut rows) = (Source::load(path, &Default::default()).unwrap(), Vec::new());
    let keep = |row: &surmise_host::input::Row| {
        rows.push([0, 1].map(|column| row.text(column).to_owned()));
        Ok(())
    };
    Table::open(&source).unwrap().for_each_row(keep).unwrap();
    rows
}

/// Each label's probability for a text, by the model in `m.json`.
fn probabilities(folder: &Folder, text: &str) -> Value {
    let model = folder.path("m.json");
    let mut answer =
        surmise_cli::run(["classify", model.to_str().unwrap(), "--text", text]).unwrap();
    answer["texts"][0]["probabilities"].take()
}

#[test]
fn ten_topics_match_the_reference_and_survive_pruning() {
    let (expected, folder) =
        (read_json(data!("text/expected.json")), Folder::beside(data!("text")));
    for (method, key) in METHODS {
        let (tolerance, bytes, least) =
            if method == "logistic" { (1e-3, "16384", 0.94) } else { (1e-9, "32768", 0.92) };
        let trained =
            folder.run(&format!("classify train.csv --test test.csv --method {method} -o @m.json"));
        assert_eq!(trained["correct"], expected[key]["correct"]);
        assert_eq!(trained["words"], expected["vocabulary"]);
        assert_close(&trained["log_loss"], &expected[key]["test_log_loss"], tolerance);
        for (row, [_, text]) in rows(&data!("text/test.csv")).iter().take(5).enumerate() {
            let found = probabilities(&folder, text);
            let logs: Vec<_> = found.fields().values().map(|p| p.number().ln()).collect();
            assert_all_near(&logs, &expected[key]["log_posteriors"][row].numbers(), tolerance);
        }
        let pruned =
            folder.run(&format!("classify @m.json --test test.csv --max-flash {bytes} --device"));
        let compiled = folder.run(&format!("compile @m.json -o @topics --max-flash {bytes}"));
        println!(
            "{method}: {} of {} words, {} s",
            pruned["accuracy"], pruned["words"], trained["seconds"]
        );
        assert!(pruned["accuracy"].number() >= least, "{method}: {}", pruned["accuracy"]);
        assert_eq!(compiled["image_bytes"], pruned["image_bytes"]);
        assert!(compiled["image_bytes"].number() <= bytes.parse().unwrap());
    }
}

#[test]
fn several_labels_to_a_text_match_the_reference() {
    let (expected, folder) =
        (read_json(data!("text/expected.json")), Folder::beside(data!("text")));
    let files = "multilabel_train.csv --test multilabel_test.csv";
    for (method, key) in METHODS {
        let result = folder.run(&format!("classify {files} --method {method}"));
        assert_close(&result["micro_f1"], &expected["multilabel"][key]["micro_f1"], 1e-9);
        assert_close(&result["accuracy"], &expected["multilabel"][key]["exact_match"], 1e-9);
    }
}

#[test]
fn learning_on_the_device_matches_the_reference() {
    let expected = read_json(data!("text/expected.json"));
    let (train, test) = (rows(&data!("text/train.csv")), rows(&data!("text/test.csv")));
    let classes = expected["classes"].items();
    let label = |name: &str| classes.iter().position(|class| class == name).unwrap() as u32;
    for (events, key, tested) in [
        (Events::Multinomial, "multinomial_nb", test.len()),
        (Events::Bernoulli, "bernoulli_nb", 5),
    ] {
        let mut memory = vec![0; NaiveBayes::<f32>::memory_words(10, 6000)];
        let mut learner = NaiveBayes::<f32>::new(events, 10, 6000, &mut memory).unwrap();
        train.iter().for_each(|[name, text]| learner.learn(text, label(name)).unwrap());
        assert_eq!(expected["vocabulary"], learner.words());
        let mut correct = 0;
        for (row, [name, text]) in test.iter().take(tested).enumerate() {
            correct += u32::from(learner.classify(text).unwrap() == label(name));
            let logs = expected[key]["log_posteriors"][row].as_array();
            for (label, wanted) in (0..).zip(logs.into_iter().flatten()) {
                assert_near(learner.log_probability(label).unwrap(), wanted, 1e-3, key);
            }
        }
        assert!(tested < test.len() || expected[key]["correct"] == correct);
        assert!(learner.snapshot_bytes() <= 8 * (32 + NaiveBayes::<f32>::memory_words(10, 6000)));
    }
}

const WORDS: [&str; 5] = ["fan", "lamp", "door", "hot", "dim"];
const LABELS: [&str; 3] = ["a", "b", "c"];

/// How often a text has each word, and whether it has each label.
type Example = ([u32; WORDS.len()], [bool; LABELS.len()]);

fn spelled(counts: &[u32]) -> String {
    let words =
        WORDS.iter().zip(counts).map(|(word, &count)| format!("{word} ").repeat(count as usize));
    words.collect()
}

/// Random texts in which every word and label occurs, and the model of them in `m.json`.
fn trained(seed: u64, method: &str, is_multilabel: bool) -> (Vec<Example>, Folder) {
    let random = &mut Random::new(seed);
    let mut example = |row: usize| {
        let mut counts = WORDS.map(|_| random.below(5).saturating_sub(2));
        counts[row % WORDS.len()] += 1;
        let mut labels = LABELS.map(|_| is_multilabel && row > 2 && random.below(3) == 0);
        labels[row * row % 7 % LABELS.len()] = true;
        (counts, labels)
    };
    let examples: Vec<Example> = (0..20).map(&mut example).collect();
    let row = |(counts, labels): &Example| {
        let names = LABELS.iter().zip(labels).filter(|label| *label.1).map(|label| *label.0);
        format!("{},{}\n", Vec::from_iter(names).join("|"), spelled(counts))
    };
    let folder =
        Folder::of("t.csv", format!("label,text\n{}", String::from_iter(examples.iter().map(row))));
    folder.run(&format!("classify @t.csv --method {method} -o @m.json"));
    (examples, folder)
}

/// The share of the examples that are in a class, times the smoothed chance of a text in it.
fn naive_joint(
    method: &str,
    examples: &[Example],
    is_in: impl Fn(&Example) -> bool,
    text: &[u32],
) -> f64 {
    let class: Vec<_> = examples.iter().filter(|example| is_in(example)).map(|own| own.0).collect();
    let all_words: u32 = class.iter().flatten().sum();
    let of_word = |word: usize| {
        let uses: u32 = class.iter().map(|counts| counts[word]).sum();
        let alike = class.iter().filter(|counts| (counts[word] > 0) == (text[word] > 0)).count();
        match method {
            "bernoulli" => (alike + 1) as f64 / (class.len() + 2) as f64,
            _ => (f64::from(uses + 1) / f64::from(all_words + WORDS.len() as u32))
                .powi(text[word] as i32),
        }
    };
    class.len() as f64 / examples.len() as f64 * (0..WORDS.len()).map(of_word).product::<f64>()
}

#[test]
fn naive_bayes_is_the_product_of_smoothed_counts_on_the_host_and_the_device() {
    for seed in 0..12 {
        let kinds = [("multinomial", Events::Multinomial), ("bernoulli", Events::Bernoulli)];
        let ((method, events), is_multilabel) = (kinds[seed as usize % 2], seed % 3 == 0);
        let (examples, folder) = trained(seed, method, is_multilabel);
        let mut memory = [0; NaiveBayes::<f32>::memory_words(3, 8)];
        let mut learner = NaiveBayes::<f32>::new(events, 3, 8, &mut memory).unwrap();
        for (counts, labels) in &examples {
            learner
                .learn(spelled(counts), labels.iter().position(|&has| has).unwrap() as u32)
                .unwrap();
        }
        for (text, _) in &examples[..5] {
            let joint =
                |label: usize, has| naive_joint(method, &examples, |own| own.1[label] == has, text);
            let expected = [0, 1, 2].map(|label| match is_multilabel {
                true => joint(label, true) / (joint(label, true) + joint(label, false)),
                false => joint(label, true) / (0..3).map(|other| joint(other, true)).sum::<f64>(),
            });
            let found = probabilities(&folder, &spelled(text));
            assert_all_near(&LABELS.map(|label| found[label].number()), &expected, 1e-9);
            if !is_multilabel {
                learner.classify(spelled(text)).unwrap();
                let found = [0, 1, 2].map(|label| learner.log_probability(label).unwrap().exp());
                assert_all_near(&found, &expected, 1e-5);
            }
        }
    }
}

/// The objective is convex, so a point with no slope is its minimum. There the errors on the
/// examples sum to 0, and each word's weight is their sum over its uses.
#[test]
fn logistic_regression_ends_where_its_objective_has_no_slope() {
    for seed in 0..6 {
        let is_multilabel = seed % 2 == 0;
        let (examples, folder) = trained(seed, "logistic", is_multilabel);
        let chances = |text: &str| {
            let found = probabilities(&folder, text);
            LABELS.map(|label| found[label].number())
        };
        let fitted: Vec<_> = examples.iter().map(|own| chances(&spelled(&own.0))).collect();
        let summed_error = |label: usize, uses: &dyn Fn(&Example) -> u32| -> f64 {
            let error = |(own, p): (&Example, &[f64; 3])| {
                f64::from(uses(own)) * (f64::from(own.1[label]) - p[label])
            };
            examples.iter().zip(&fitted).map(error).sum()
        };
        // A softmax's weights sum to 0 over the labels, as their errors do.
        let score = |text: &str, label: usize| match (chances(text), is_multilabel) {
            (p, true) => (p[label] / (1.0 - p[label])).ln(),
            (p, false) => p[label].ln() - p.iter().product::<f64>().ln() / 3.0,
        };
        for label in 0..LABELS.len() {
            assert_near(summed_error(label, &|_| 1), 0.0, 1e-3, seed);
            for (index, word) in WORDS.iter().enumerate() {
                let weight = score(word, label) - score("unknown", label);
                assert_near(weight, summed_error(label, &|own| own.0[index]), 1e-3, seed);
            }
        }
    }
}

#[test]
fn words_are_runs_of_letters_and_digits_in_any_script_and_case() {
    let mut memory = [0; NaiveBayes::<f32>::memory_words(2, 7)];
    let mut learner = NaiveBayes::<f32>::new(Events::Multinomial, 2, 7, &mut memory).unwrap();
    learner.learn("Éclair's ΟΔΟΣ, 灯_42", 0).unwrap();
    learner.learn(b"\xc3\xa9CLAIR\xffS \xce\xbf\xce\xb4\xce\xbf\xcf\x82\xe2", 0).unwrap();
    assert_eq!(learner.words(), 5);
    learner.learn("one two three", 1).unwrap();
    assert_eq!(learner.words(), 7);
    assert_eq!((learner.classify("TWO!"), learner.classify("three")), (Ok(1), Ok(0)));
}

#[test]
fn faults_are_named_with_their_lines() {
    let identifiers: String = (0..60).map(|row| format!("{row},some text\n")).collect();
    for (rows, line, cause) in [
        ("a,one\n,two", 3, "--multilabel"),
        ("a,one\nb,two, three", 3, "quote any cell"),
        (&identifiers, 2, "identifier"),
    ] {
        let folder = Folder::of("t.csv", format!("label,text\n{rows}"));
        assert_fault(folder.error("classify @t.csv"), line, cause);
    }
}

#[test]
fn a_saved_model_knows_its_words_in_any_form_and_script() {
    let rows =
        "light,打开客厅的灯\nlight,灯太暗了\ndoor,把门关上\ndoor,mở cửa\nlight,ไฟ 불\ndoor,ドア";
    let folder = Folder::of("t.csv", format!("label,text\n{rows}"));
    folder.run("classify @t.csv --method multinomial -o @m.json");
    let words = read_json(folder.path("m.json"))["words"].items().to_vec();
    assert!(["灯", "客厅", "cửa", "불", "ドア"].iter().all(|&word| words.contains(&word.into())));
    // The lights have 11 + 7 + 4 words and the doors 7 + 2 + 3, of 33 distinct ones.
    let odds = |light: f64, door: f64| (light + 1.0) / 55.0 / ((door + 1.0) / 45.0);
    for (text, odds) in [
        ("灯", odds(2.0, 0.0)),
        ("很暗了", odds(1.0, 0.0).powi(3)),
        ("CU\u{31B}\u{309}A", odds(0.0, 1.0)),
        ("\u{1107}\u{116E}\u{11AF}", odds(1.0, 0.0)),
        ("ト\u{3099}", odds(0.0, 1.0)),
        ("cua ト", 1.0),
    ] {
        assert_near(&probabilities(&folder, text)["light"], odds / (1.0 + odds), 1e-12, text);
    }
}

#[test]
fn spellings_of_a_label_are_one_label_and_unknown_ones_are_named() {
    let folder = Folder::default();
    let file = |name, rows| folder.with(name, format!("Intent,Utterance\n{rows}"));
    file("train.csv", "fan,blow\nFan,air\nfan,wind\ncafé,cup\ncafe\u{301},mug");
    let result = file("a.csv", "FAN,air\nCafé,cup mug").run("classify @train.csv --test @a.csv");
    assert_eq!((&result["labels"], &result["correct"]), (&2.into(), &2.into()));
    let result = file("b.csv", "fan,air\npump,air").run("classify @train.csv --test @b.csv");
    assert!(result["accuracy"] == 0.5 && result["log_loss"].is_null());
    assert_eq!(result["unknown_labels"][0], "pump");
    file("genes.csv", "Aa,one\nAA,two").refuses("classify @genes.csv", &["--exact-names"]);
    assert_eq!(folder.run("classify @genes.csv --exact-names")["labels"], 2);
}

/// Release 0.1 wrote these files, from "把门关上 cafe\u{301}" for the door and "灯太暗了 दरवाज़ा café".
#[test]
fn what_was_trained_on_plain_runs_of_letters_keeps_its_answers() {
    let path = |name: &str| repository(&format!("cli/tests/sequences/runs/{name}"));
    let image = read_image(path("image.smi"));
    let (mut memory, mut more, mut buffer) = ([0; 8], [0; 64], [0; 16]);
    let mut compiled = Classifier::from_image(Image::new(&image).unwrap(), &mut memory).unwrap();

    let mut learner = NaiveBayes::<f32>::new(Events::Multinomial, 2, 6, &mut more).unwrap();
    let slots = [std::fs::read(path("snapshot.bin")).unwrap(), vec![0; learner.snapshot_bytes()]];
    let mut store = Store::new(slots, 0, &mut buffer).unwrap();
    store.load(&mut learner).unwrap();
    while store.save(&learner).unwrap() == Progress::Pending {}
    store.load(&mut learner).unwrap();

    let folder = Folder::beside(path(""));
    folder.run("convert model.json @m.json");
    for (words, door) in [
        ("把门关上", 5.0 / 7.0),
        ("灯", 0.5),
        ("cafe\u{301}", 5.0 / 7.0),
        ("café", 5.0 / 13.0),
        ("दरवाज", 5.0 / 13.0),
    ] {
        compiled.classify(words).unwrap();
        learner.classify(words).unwrap();
        for log in [compiled.log_probability(0), learner.log_probability(0)] {
            assert_near(log.unwrap().exp(), door, 1e-6, words);
        }
        assert_near(&probabilities(&folder, words)["door"], door, 1e-12, words);
    }
}
