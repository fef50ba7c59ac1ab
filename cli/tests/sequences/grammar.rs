use surmise::Random;
use surmise_testing::{Folder, Json, assert_near, data, read_json};

use crate::assert_close;

#[test]
fn the_references_are_matched() {
    let folder = Folder::beside(data!("pcfg"));
    for (name, expected) in read_json(data!("pcfg/expected.json"))["grammars"].fields() {
        let ask = |command, flags| {
            folder.run(&format!("grammar {command} {name}.pcfg {name}.txt {flags}"))
        };
        for (flag, tolerance) in [("--json", 1e-12), ("--device", 1e-5)] {
            let parsed = ask("parse", flag);
            for (index, wanted) in expected["sentences"].items().iter().enumerate() {
                let (found, inside) = (&parsed["sentences"][index], &wanted["inside_probability"]);
                assert_close(&found["inside_probability"], inside, tolerance);
                let best = wanted.get("best_probability").cloned().unwrap_or(0.into());
                assert_close(&found["best_probability"], &best, tolerance);
                let is_tied = wanted["best_parse_ties"].as_u64() > Some(1);
                assert!(found["best_parse"] == wanted["best_parse"] || is_tied, "{found}");
            }
        }
        let trace = ask("train", "--iterations=30")["trace"].numbers();
        assert!(trace.windows(2).all(|pair| pair[1] >= pair[0] - 1e-9), "{trace:?}");
        let Some(rules) = expected["reestimation"]["rules"].as_array() else { continue };
        assert_near(trace[0], &expected["reestimation"]["log_likelihood_before"], 1e-12, name);
        assert_near(trace[1], &expected["reestimation"]["log_likelihood_after"], 1e-12, name);

        let once = ask("train", "--iterations=1 -o @g.pcfg");
        let saved = folder.run(&format!("grammar train @g.pcfg {name}.txt --iterations=0"));
        for (index, wanted) in rules.iter().enumerate() {
            assert_eq!(once["rules"][index]["rule"], wanted["rule"]);
            assert_close(&once["rules"][index]["expected_count"], &wanted["expected_count"], 1e-12);
            assert_close(&saved["rules"][index]["before"], &wanted["after"], 1e-12);
        }
    }
}

/// A capital letter, what it becomes, and the probability. Small letters are words.
type Rule = (char, &'static str, f64);

/// The rules of every leftmost derivation of `words` from `symbols`.
fn derivations(rules: &[Rule], symbols: &str, words: &str) -> Vec<Vec<usize>> {
    match symbols.chars().next() {
        None if words.is_empty() => vec![Vec::new()],
        // Each symbol becomes at least one word.
        None => Vec::new(),
        Some(_) if symbols.len() > words.len() => Vec::new(),
        Some(word) if words.starts_with(word) => derivations(rules, &symbols[1..], &words[1..]),
        Some(first) => {
            let applied = |rule: usize| {
                let rests = derivations(rules, &[rules[rule].1, &symbols[1..]].concat(), words);
                rests.into_iter().map(move |rest| [vec![rule], rest].concat())
            };
            (0..rules.len()).filter(|&rule| rules[rule].0 == first).flat_map(applied).collect()
        }
    }
}

#[test]
fn random_grammars_match_an_enumeration_of_their_derivations() {
    let choices = [
        ('S', &["a", "SA", "A", "AbB", "SS", "BSAa"]),
        ('A', &["b", "B", "aA", "SB", "ab", "AAB"]),
        ('B', &["a", "b", "BS", "bAa", "AB", "bb"]),
    ];
    let mut ambiguous = 0;
    for seed in 0..60 {
        let (random, mut rules) = (&mut Random::new(seed), Vec::<Rule>::new());
        for (left, rights) in choices {
            // The first is a word, and is always kept.
            let mut weights = rights.map(|_| f64::from(random.below(4)));
            weights[0] += 3.0;
            let total: f64 = weights.iter().sum();
            let kept = rights.iter().zip(weights).filter(|rule| rule.1 > 0.0);
            rules.extend(kept.map(|(&right, weight)| (left, right, weight / total)));
        }
        let spell =
            |own: char| if own.is_lowercase() { format!(" '{own}'") } else { format!(" {own}") };
        let line = |&(left, right, p): &Rule| {
            format!("{left} ->{} [{p}]\n", String::from_iter(right.chars().map(spell)))
        };
        let words: String =
            (0..3 + seed % 4).map(|_| ['a', 'b'][random.below(2) as usize]).collect();
        let folder = Folder::of("g.pcfg", String::from_iter(rules.iter().map(line)));
        folder.with("s.txt", words.replace("", " "));

        let all = derivations(&rules, "S", &words);
        let chance = |used: &Vec<usize>| used.iter().map(|&rule| rules[rule].2).product::<f64>();
        let (inside, best) =
            (all.iter().map(chance).sum::<f64>(), all.iter().map(chance).fold(0.0, f64::max));
        for (flag, tolerance) in [("--json", 1e-12), ("--device", 1e-5)] {
            let parsed =
                &folder.run(&format!("grammar parse @g.pcfg @s.txt {flag}"))["sentences"][0];
            assert_close(&parsed["inside_probability"], &inside.into(), tolerance);
            assert_close(&parsed["best_probability"], &best.into(), tolerance);
        }
        if all.len() < 2 {
            continue;
        }
        ambiguous += 1;
        let count = |rule: usize| {
            let uses = |used: &Vec<usize>| used.iter().filter(|&&own| own == rule).count() as f64;
            all.iter().map(|used| chance(used) * uses(used)).sum::<f64>() / inside
        };
        let trained = folder.run("grammar train @g.pcfg @s.txt --iterations=1");
        for (rule, found) in trained["rules"].items().iter().enumerate() {
            assert_near(&found["expected_count"], count(rule), 1e-9, seed);
            let siblings = (0..rules.len()).filter(|&other| rules[other].0 == rules[rule].0);
            let total: f64 = siblings.map(count).sum();
            if total > 0.0 {
                assert_near(&found["after"], count(rule) / total, 1e-9, seed);
            }
        }
    }
    assert!(ambiguous > 30, "{ambiguous}");
}

#[test]
fn unary_cycles_are_counted_in_closed_form() {
    // "x" goes round the cycle a geometric number of times, with ratio 0.2 and so mean 0.25.
    let grammar = "%start S\nA -> S [0.4] | 'y' [0,6] # back\nS->A [0.5] \\\n | \"x\" [0.5]";
    let folder = Folder::of("g.pcfg", grammar);
    let trained = folder.with("s.txt", "x").run("grammar train @g.pcfg @s.txt --iterations=1");
    for (index, count) in [0.25, 0.0, 0.25, 1.0].into_iter().enumerate() {
        assert_near(&trained["rules"][index]["expected_count"], count, 1e-12, index);
    }
}

#[test]
fn a_long_sentence_has_catalan_many_parses_and_does_not_underflow() {
    let folder = Folder::of("g.pcfg", "S -> S S [0.001] | 'a' [0.002] | 'b' [0.997]");
    let parsed =
        folder.with("s.txt", "a ".repeat(101)).run("grammar parse @g.pcfg @s.txt --device");
    let one = 100.0 * 0.001f64.ln() + 101.0 * 0.002f64.ln();
    let catalan: f64 = (2..=100).map(|k| (f64::from(100 + k) / f64::from(k)).ln()).sum();
    assert_close(&parsed["sentences"][0]["log_best_probability"], &one.into(), 1e-6);
    assert_close(&parsed["sentences"][0]["log_inside_probability"], &(one + catalan).into(), 1e-6);
}

#[test]
fn faults_are_named_with_their_lines() {
    for (rule, line, cause) in [
        ("A -> 'a' [0.5]", Some(3), "the probabilities of A sum to 0.5"),
        ("A -> a [1]", Some(3), "a has no rules; a word needs quotes"),
        ("A -> 'a' [0.5] | [0.5]", Some(3), "empty alternative"),
        ("A -> 'a' [0.5] | 'a' [0.5]", Some(3), "A -> 'a' is repeated"),
        ("A -> 'a [1]", Some(3), "closing ' is missing"),
        ("A -> 'a'", Some(3), "no probability"),
        ("A = 'a' [1]", Some(3), "expected \"->\""),
        ("A -> A [1]", None, "never ends"),
    ] {
        let folder = Folder::of("g.pcfg", format!("# title\nS -> A [1]\n{rule}"));
        let error = folder.with("s.txt", "a").error("grammar parse @g.pcfg @s.txt");
        assert!(error.cause().contains(cause) && error.line() == line, "{error}");
    }
}
