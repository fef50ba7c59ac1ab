//! What a word is, against a full implementation of Unicode's forms.

use std::collections::BTreeSet;
use std::fmt::Write;

use surmise::Random;
use surmise::classify::internal::{Rules, for_each_hash};
use surmise_testing::{Folder, repository};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{compose, decompose_canonical, is_combining_mark};

fn hashes(text: &str) -> Vec<u32> {
    let mut hashes = Vec::new();
    let mut keep = |hash| {
        hashes.push(hash);
        Ok(())
    };
    for_each_hash(text.as_bytes(), Rules::Scripts, 0, &mut keep).unwrap();
    hashes
}

/// Neither Unicode form has these, and they would double the table.
fn is_compatibility_ideograph(character: char) -> bool {
    matches!(character, '\u{F900}'..='\u{FAFF}' | '\u{2F800}'..='\u{2FA1F}')
}

fn parts(character: char) -> Vec<char> {
    let mut parts = Vec::new();
    decompose_canonical(character, |part| parts.push(part));
    parts
}

/// The lower-case characters whose decompositions bear on words, Hangul aside.
fn composites() -> Vec<char> {
    let is_listed = |&character: &char| {
        let first = parts(character)[0];
        first != character
            && (first.is_alphanumeric() || is_combining_mark(first))
            && character.to_lowercase().eq([character])
            && !is_compatibility_ideograph(character)
            && !('가'..='힣').contains(&character)
    };
    ('\0'..=char::MAX).filter(is_listed).collect()
}

/// A first part, which may be a composite, and a second, which is none and may be `'\0'`.
fn split(character: char, composites: &[char]) -> (char, char) {
    let all = parts(character);
    let Some((&second, rest @ [_, ..])) = all.split_last() else { return (all[0], '\0') };
    let composed = rest.iter().copied().map(Some).reduce(|a, b| compose(a?, b?)).flatten();
    (composed.or(composites.iter().copied().find(|&c| parts(c) == rest)).unwrap(), second)
}

fn table(about: &str, name: &str, kind: &str, entries: &[u32]) -> String {
    let digits = format!("{:X}", entries.iter().max().unwrap()).len();
    let mut text = format!(
        "\n/// {about}\n#[rustfmt::skip]\npub static {name}: [{kind}; {}] = [\n",
        entries.len()
    );
    for line in entries.chunks(96 / (digits + 4)) {
        text += "   ";
        line.iter().for_each(|entry| write!(text, " 0x{entry:0digits$X},").unwrap());
        text += "\n";
    }
    text + "];\n"
}

#[test]
fn the_tables_are_those_of_unicode() {
    let (composites, mut seconds) = (composites(), Vec::new());
    let (mut entries, mut firsts, mut marks) = (Vec::new(), Vec::new(), Vec::<u32>::new());
    for &composite in &composites {
        let (first, second) = split(composite, &composites);
        if !seconds.contains(&u32::from(second)) {
            seconds.push(second.into());
        }
        let place = seconds.iter().position(|&other| other == u32::from(second)).unwrap() as u32;
        entries.push(u32::from(composite) << 15 | place << 8 | u32::from(first) >> 8 & 0xFF);
        firsts.push(u32::from(first) & 0xFF);
    }
    for code in ('\0'..='\u{1FFFF}').filter(|&c| is_combining_mark(c)).map(u32::from) {
        match marks.last_mut() {
            Some(run) if (*run >> 8) + (*run & 0xFF) + 1 == code => *run += 1,
            _ => marks.push(code << 8),
        }
    }
    let text = [
        format!(
            "//! From Unicode {}. With `SURMISE_RECORD` set, `cli/tests/sequences/words.rs` writes this file.\n",
            unicode_normalization::UNICODE_VERSION.0
        ),
        table(
            "A composite in 17 bits, the place of its second part in 7, and its first part's high byte.",
            "COMPOSITES",
            "u32",
            &entries,
        ),
        table("The low byte of each first part, which is in its composite's plane.", "FIRST_PARTS", "u8", &firsts),
        table("The distinct second parts, and 0 for none.", "SECOND_PARTS", "u32", &seconds),
        table("The first mark of a run, and in the low byte how many follow it.", "MARKS", "u32", &marks),
    ]
    .concat();
    let path = repository("src/classify/unicode.rs");
    if std::env::var_os("SURMISE_RECORD").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text);
}

#[test]
fn every_character_is_the_same_word_in_both_forms() {
    for character in ('\0'..=char::MAX).filter(|&c| !is_compatibility_ideograph(c)) {
        if parts(character) != [character] {
            for text in
                [format!("{character}"), format!("a{character}b"), format!("灯{character}灯")]
            {
                assert_eq!(hashes(&text), hashes(&text.nfd().collect::<String>()), "{text:?}");
            }
        } else if is_combining_mark(character) {
            assert_eq!(hashes(&format!("a{character}b")).len(), 1, "{character:?}");
        }
    }
}

#[test]
fn random_texts_are_the_same_words_in_both_forms_and_in_a_saved_model() {
    let (mut rows, mut distinct) = ("label,text\n".to_owned(), BTreeSet::new());
    let marks: Vec<_> = ('\0'..'\u{3100}').filter(|&c| is_combining_mark(c)).collect();
    let others: Vec<_> =
        "aEİIıΣ 灯がカ한글ก≠-\u{200D}\u{301}\u{307}\u{323}\u{345}".chars().collect();
    let (kinds, mut random) = ([composites(), marks, others], Random::new(1));
    for row in 0..20_000 {
        let mut draw = |_| {
            let kind = &kinds[random.below(3) as usize];
            kind[random.below(kind.len() as u32) as usize]
        };
        let text: String = (0..6).map(&mut draw).collect();
        assert_eq!(hashes(&text), hashes(&text.nfc().collect::<String>()), "{text:?}");
        assert_eq!(hashes(&text), hashes(&text.nfd().collect::<String>()), "{text:?}");
        if row < 2_000 {
            writeln!(rows, "{},x {text}", ["even", "odd"][row % 2]).unwrap();
            distinct.extend(hashes(&format!("x {text}")));
        }
    }
    let folder = Folder::of("texts.csv", rows);
    folder.run("classify @texts.csv --method multinomial -o @model.json");
    assert_eq!(folder.run("info @model.json")["words"], distinct.len());
}

#[test]
fn marks_tell_words_apart_and_unspaced_scripts_give_pairs() {
    let distinct = hashes("ma má mà mả mã mạ ám かき がき कल काल किल 灯光 光灯");
    assert_eq!(distinct.iter().collect::<BTreeSet<_>>().len(), 19);
    for (text, words) in [("दरवाज़ा खोलो", 2), ("เปิดไฟ", 9), ("打开wifi灯。好", 6), ("불을 켜", 2)]
    {
        assert_eq!(hashes(text).len(), words, "{text}");
    }
    assert_eq!(hashes("İstanbul ＷｉＦｉ２ Heiz\u{AD}ung"), hashes("istanbul wifi2 heizung"));
}
