//! Any file parses, and an edit of it is either refused or leaves every other item as it was.
#![no_main]

use octodeck_todo::{Checklist, Identities, Syntax};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [choice, file @ ..] = bytes else { return };
    let syntax = if choice & 1 == 0 { Syntax::Lenient } else { Syntax::Strict };
    let Ok(list) = Checklist::parse(file, syntax) else { return };
    let before = summary(&list);
    Identities::new("fuzz").follow(&list.items);

    if let Ok(added) = list.add("new") {
        assert_eq!(summary(&added.checklist), [&before[..], &[("new", false)]].concat());
    }
    let Some(index) = usize::from(choice >> 1).checked_rem(before.len()) else { return };
    if let Ok(ticked) = list.set_done(&[index], true) {
        let mut expected = before.clone();
        expected[index].1 = true;
        assert_eq!(summary(&ticked.checklist), expected);
    }
    if let Ok((deleted, removal)) = list.delete(index) {
        let kept = (0..before.len()).filter(|each| !removal.indices.contains(each)).map(|each| before[each]);
        assert!(removal.indices.contains(&index));
        assert_eq!(summary(&deleted.checklist), kept.collect::<Vec<_>>());
        assert_eq!(deleted.checklist.restore(&removal, |_| None).unwrap().bytes, file);
    }
    if let Ok(moved) = list.move_before(index, None) {
        let [mut was, mut is] = [before, summary(&moved.checklist)];
        was.sort();
        is.sort();
        assert_eq!(is, was);
    }
});

fn summary(list: &Checklist) -> Vec<(&str, bool)> {
    list.items.iter().map(|item| (item.text.as_str(), item.is_done())).collect()
}
